import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.alignment import review
from engine.alignment.aligners.propagate import Propagate
from engine.alignment.curation import accept_in_bulk, attach, decide
from engine.alignment.decisions import ALONE, AUDIT, DIFFERENT, REVIEW, SAME, SKIPPED, Conflict, Decision
from engine.alignment.following import Follower
from engine.alignment.known import Known, no_pairs
from engine.alignment.tables import history_table
from engine.errors import LacunaError
from engine.graph.search import matching_text
from engine.workspace.decisions import DecisionLog, partners_of
from engine.workspace.workspace import Workspace

IDS = st.sampled_from(["007", "7", "a'; --", "é"])
DECISIONS = st.one_of(
    st.builds(Decision, st.sampled_from([SAME, DIFFERENT, SKIPPED]), IDS, IDS, st.none()),
    st.builds(Decision, st.just(ALONE), IDS, st.just(""), st.none()),
    st.builds(Decision, st.just(ALONE), st.just(""), IDS, st.none()),
)


@pytest.fixture
def log(workspace):
    return DecisionLog(workspace, "a", "b")


def insist(log, decision, origin=REVIEW):
    return decide(log, [decision], origin, "propagate", overruling=range(1000))


@settings(max_examples=40)
@given(st.lists(DECISIONS, min_size=1, max_size=8))
def test_what_stands_is_consistent_the_same_from_either_side_and_undone_step_by_step(tmp_path_factory, decisions):
    workspace = Workspace(tmp_path_factory.mktemp("log"))
    log, trail = DecisionLog(workspace, "a", "b"), {}
    for decision in decisions:
        before = set(log.standing().decisions)
        trail.setdefault(insist(log, decision), before)
        standing = log.standing()
        assert decision.verdict == SKIPPED or standing.holds(decision)
        assert not any(standing.against(held) for held in standing.decisions)
    assert {d.flipped() for d in DecisionLog(workspace, "b", "a").standing().decisions} == set(standing.decisions)
    for step, before in reversed(trail.items()):
        log.undo(step)
        assert set(log.standing().decisions) == before
    assert len(log.standing().steps) == 2 * len(list(groupby(decisions)))


def test_a_key_press_that_arrives_twice_is_undone_at_once_and_another_persons_is_their_own(log):
    pair = [Decision(SAME, "x", "1")]
    with ThreadPoolExecutor(2) as pool:
        (step,) = set(pool.map(lambda _: decide(log, pair, REVIEW, "", "Ada"), range(2)))
    log.undo(step)
    assert not log.standing().decisions
    assert step < decide(log, pair, REVIEW, "", "Ada") < decide(log, pair, REVIEW, "", "Bo")


def test_of_reviewers_who_contradict_each_other_at_once_one_wins_and_the_others_are_told(workspace):
    def accept(number):
        log = DecisionLog(workspace, "a", "b")
        decide(log, [Decision(SAME, f"own {number}", f"own {number}")], REVIEW, "")
        try:
            return decide(log, [Decision(SAME, "x", str(number))], REVIEW, "", who=str(number))
        except Conflict as conflict:
            assert conflict.earlier[0].decision.left == "x"

    with ThreadPoolExecutor(8) as pool:
        assert sum(step is not None for step in pool.map(accept, range(8))) == 1
    assert len(DecisionLog(workspace, "a", "b").standing().decisions) == 9


def test_overruling_covers_only_what_the_person_saw(log):
    seen = insist(log, Decision(SAME, "x", "1"))
    insist(log, Decision(SAME, "y", "2"))
    with pytest.raises(Conflict):
        decide(log, [Decision(SAME, "x", "2")], REVIEW, "", overruling={seen})


def test_a_killed_process_loses_no_confirmed_decision(workspace, log):
    script = (
        "import itertools; from engine.alignment.curation import *; from engine.workspace.workspace import Workspace\n"
        f"log = DecisionLog(Workspace({str(workspace.home)!r}), 'a', 'b')\n"
        "for n in itertools.count(): print(decide(log, [Decision(SAME, str(n), str(n))], '', ''), flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        confirmed = [process.stdout.readline() for _ in range(20)]
        process.kill()
        confirmed += process.stdout.readlines()
    assert len(log.standing().decisions) >= len(confirmed) >= 20 and all(confirmed)


def test_bulk_overwrites_nothing_and_is_undone_as_one(log):
    own = [Decision(DIFFERENT, "a", "1"), Decision(ALONE, "b", ""), Decision(SAME, "z", "3")]
    decide(log, own, REVIEW, "")
    step = accept_in_bulk(log, [Decision(SAME, *pair) for pair in ("a1", "b2", "c3", "d4", "e5")], "propagate")
    assert log.standing().decisions == [*own, Decision(SAME, "d", "4"), Decision(SAME, "e", "5")]
    log.undo(step)
    assert log.standing().decisions == own


def test_a_new_import_replaces_the_attached_seeds_but_no_decision(workspace, log):
    attach(log, [("a", "1"), ("b", "2")], [("c", "3")], "folder")
    insist(log, Decision(DIFFERENT, "a", "1"))
    attach(log, [("a", "1"), ("d", "4")], [("e", "5")], "folder")
    assert log.standing().decisions == [Decision(DIFFERENT, "a", "1"), Decision(SAME, "d", "4")]
    assert DecisionLog(workspace, "b", "a").test_pairs() == [("5", "e")] and partners_of(workspace, "b") == ["a"]


def test_attached_seeds_that_were_undone_do_not_come_back(log):
    attach(log, [("a", "1")], [], "folder")
    log.undo(1)
    attach(log, [("a", "1")], [], "folder")
    assert log.standing().decisions == []


def test_pairs_accepted_in_bulk_are_never_held_back_as_the_truth(twins):
    pairs = twins[1]
    held = Known(pairs, unchecked=pairs[8:]).holding_back(0.5, 100)[1]
    assert len(held) == 4 and set(held[:, 0]) < set(pairs[:8, 0])


def test_a_read_only_a_newer_and_a_damaged_log(workspace, log):
    assert log.standing().decisions == [] and not workspace.home.exists()
    with pytest.raises(LacunaError, match="read-only"):
        insist(DecisionLog(Workspace(workspace.home, read_only=True), "a", "b"), Decision(SAME, "a", "1"))
    insist(log, Decision(SAME, "a", "1"))
    sqlite3.connect(path := workspace.home / "decisions/log.sqlite").execute("PRAGMA user_version = 99").close()
    with pytest.raises(LacunaError, match="newer Lacuna"):
        log.standing()
    path.write_text("not a database" * 20)
    with pytest.raises(LacunaError, match="cannot be used"):
        log.standing()


def test_an_audit_counts_the_pairs_that_were_drawn(log):
    for number in range(9):
        insist(log, Decision(SAME, str(number), str(number)), AUDIT)
    decide(log, [Decision(DIFFERENT, "x", "drawn"), Decision(SAME, "x", "other")], AUDIT, "propagate")
    insist(log, Decision(SAME, "z", "z"))
    audit = review.Audit.of(log.standing(), "propagate")
    assert (audit.right, audit.judged) == (9, 10) and audit.interval == pytest.approx((0.555, 0.9975), abs=0.001)
    insist(log, Decision(SKIPPED, "y", "y"), AUDIT)
    audit = review.Audit.of(log.standing(), "propagate")
    assert audit == review.Audit(9, 10, 1) and audit.interval == pytest.approx((0.482, 0.9977), abs=0.001)


def test_an_audit_never_pools_the_samples_from_before_and_after_a_bulk_step(log):
    def audited(prefix, right, wrong):
        for number, verdict in enumerate([SAME] * right + [DIFFERENT] * wrong):
            insist(log, Decision(verdict, f"{prefix}{number}", f"{prefix}{number}"), AUDIT)
        return review.Audit.of(log.standing(), "propagate")

    assert audited("a", 8, 1) == review.Audit(8, 9)
    step = accept_in_bulk(log, [Decision(SAME, "x", "x")], "propagate")
    assert audited("b", 1, 4) == review.Audit(1, 5)
    log.undo(step)
    assert audited("c", 0, 0) == review.Audit(8, 9) and audited("d", 1, 0) == review.Audit(9, 10)
    accept_in_bulk(log, [Decision(SAME, "y", "y")], "propagate")
    assert audited("e", 0, 0) == review.Audit(0, 0)


@pytest.mark.parametrize(
    ("drawn", "later", "right"),
    [
        (SAME, Decision(DIFFERENT, "x", "1"), 0),
        (SAME, Decision(SAME, "x", "2"), 0),
        (SAME, Decision(ALONE, "x", ""), 0),
        (DIFFERENT, Decision(SAME, "x", "1"), 1),
        (SKIPPED, Decision(DIFFERENT, "x", "1"), 0),
    ],
)
def test_an_audit_counts_a_corrected_verdict_as_it_stands(log, drawn, later, right):
    insist(log, Decision(drawn, "x", "1"), AUDIT)
    insist(log, later)
    assert review.Audit.of(log.standing(), "propagate") == review.Audit(right, 1)


def test_the_queue_never_returns_to_what_is_decided_and_a_decision_has_an_effect(twins):
    pairing, pairs = replace(twins[0], with_names=False), twins[1]
    aligner = Propagate(pairing)
    before = aligner.align(Known(pairs[:1]))
    first, second, *_ = review.queue(pairing, before, before.known, no_pairs())
    queue = review.queue(pairing, before, replace(before.known, different=first[None]), second[None]).tolist()
    assert first.tolist() not in queue and queue[-1] == second.tolist() and pairs[0, 0] not in np.array(queue)[:, 0]
    before = replace(before, probabilities=0 * before.probabilities)
    after = Propagate(pairing).align(Known(pairs[:40]))
    assert review.effect_of(pairing, before, after, pairs[1:40]) == (len(after.confident), 0)
    assert review.effect_of(pairing, after, after, pairs[1:40]) == (0, 0) and len(after.confident) > 200


def test_the_follower_catches_up_with_the_log_and_reports_errors(twins, log):
    pairing = replace(twins[0], with_names=False)
    follower = Follower(log, lambda: Propagate(pairing))

    def settled():
        follower.catch_up()
        while follower.is_busy:
            time.sleep(0.01)
        return follower.latest

    assert settled() is None and "neither seeds nor names" in str(follower.error)
    attach(log, [(f"L{n}", f"R{n * 7 % 307}") for n in range(10, 50)], [], "folder")
    assert len(settled().alignment.confident) > 200 and follower.error is None
    step = insist(log, Decision(ALONE, "L60", ""))
    assert settled().version == step and not follower.latest.alignment.candidates_of(
        pairing.left.entities.number("L60")
    )
    assert matching_text(history_table(pairing, log.standing()), "PARTNER l60")["step"].to_list() == [step]
