"""One probability and one verdict for a triple, on a graph whose missing facts are all known."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from engine.completion import comparison
from engine.completion.calibration import Calibration
from engine.completion.evaluation import probability_metrics
from engine.completion.questions import classify, predict
from engine.completion.report import evaluate
from engine.completion.suggestions import likely_facts
from engine.discovery.missing import missing_facts
from engine.discovery.verdicts import FALSE, MISSING, TRUE, Verdict
from engine.graph.readers.table import parse_table
from engine.graph.readers.triples import PARTS, triple_rows
from engine.graph.signatures import Signatures
from engine.notebook import open_graph
from engine.workspace.decisions import FactLog
from engine.workspace.workspace import Workspace
from tests import regions
from train.run import train
from train.shared.scripts import preset_of

HIDDEN = regions.hidden_facts()


@pytest.fixture(scope="module")
def mapped(tmp_path_factory, isolated):
    workspace = Workspace(tmp_path_factory.mktemp("regions"))
    workspace.save_graph("g", regions.graph(tmp_path_factory.mktemp("files")))
    train(workspace, "g", "blend", "quick", config=replace(preset_of("blend", "quick"), without="text,words"))
    return workspace


@pytest.fixture(scope="module")
def model(mapped):
    return mapped.predictor("g")


@pytest.fixture(scope="module")
def answers(model):
    """To every query that has a fact or lacks one, from both ends."""
    queries = [query for h, r, t in regions.true_facts() for query in ((h, r, "?"), ("?", r, t))]
    return predict(model, rows(queries), top=5)[0]


@pytest.fixture
def log(mapped):
    yield (log := FactLog(mapped, "g"))
    for step in log.standing().live_steps:
        log.undo(step.number)


def rows(triples):
    return triple_rows(parse_table("".join(",".join(triple) + "\n" for triple in triples), "rows"))


def probabilities(model, triples):
    return classify(model, rows(triples))["probability"].to_numpy()


def test_near_misses_are_not_true_and_most_missing_facts_are(model):
    for false in regions.near_misses():
        assert (classify(model, rows(false))["verdict"] == "true").mean() <= 0.02
    verdicts = classify(model, rows(HIDDEN))["verdict"]
    assert (verdicts == "true").mean() >= 0.75 and (verdicts == "false").mean() <= 0.1


def test_likely_answers_are_as_often_right_as_they_say_although_most_queries_lack_nothing(answers):
    likely = answers.filter(pl.col("probability") >= 0.3)
    is_true = np.array([triple in HIDDEN for triple in likely.select(PARTS).rows()])
    assert probability_metrics(likely["probability"].to_numpy(), is_true)["calibration_error"] <= 0.1
    assert len(set(likely.select(PARTS).rows()) & set(HIDDEN)) >= len(HIDDEN) / 2


def test_every_way_of_asking_gives_a_triple_the_same_probability(model, answers):
    graph, entity = model.graph, model.graph.entities.number(HIDDEN[0][0])
    drawn = likely_facts(model, entity, [])
    tables = {
        "an entity is asked": answers,
        "the relation is asked": predict(model, rows((h, "?", t) for h, _, t in HIDDEN))[0],
        "discover": missing_facts(model),
        "explore": graph.table(np.array(list(drawn))).with_columns(probability=np.array(list(drawn.values()))),
    }
    for way, table in tables.items():
        assert table["probability"].max() > 0.5, way
        assert probabilities(model, table.select(PARTS).rows()) == pytest.approx(table["probability"], abs=0.05), way


def test_rivals_share_their_probability_and_a_stored_answer_leaves_them_none(model):
    open_seats = {head for head, relation, _ in HIDDEN if relation == "seat"}
    assert open_seats
    for cell in regions.CELLS[::7] + [cell for cell in regions.CELLS if regions.region(cell) in open_seats]:
        verdicts = classify(model, rows((regions.region(cell), "seat", town) for town in regions.towns(cell)))
        total = verdicts.filter(~pl.col("known"))["probability"].sum()
        assert (0.1 < total <= 1) if regions.region(cell) in open_seats else total < 0.05


def test_a_triple_of_the_wrong_types_is_unsure_and_its_note_names_what_would_fit(model):
    head, _, land = next(fact for fact in regions.true_facts() if fact[1] == "part_of" and fact not in HIDDEN)
    triples = [(head, "lies_in", land), ("R11", "lies_in", "R55t1"), ("CourtR11", "borders", "Land00")]
    verdicts = classify(model, rows(triples))
    assert verdicts["verdict"].to_list() == ["unsure"] * 3
    stored, backwards, nothing = verdicts["note"]
    assert f"from Region to Land. “part_of” would fit, and the graph holds: {head} part_of {land}." in stored
    assert "“lies_in” would fit the other way round" in backwards and "would fit" not in nothing


def test_without_types_a_misfit_shows_in_the_relations_that_its_ends_have(tmp_path):
    graph = regions.graph(tmp_path, typed=False)
    table = pl.DataFrame([("R11", "lies_in", "Land11"), *HIDDEN], list(PARTS), orient="row")
    signatures, triples = Signatures(graph.profile), graph.numbered(table)
    assert signatures.misfits(triples).tolist() == [True] + [False] * (len(triples) - 1)
    assert graph.table(signatures.fitting(*triples[0])).select(PARTS).row(0) == ("R11", "part_of", "Land11")


def test_the_share_of_missing_facts_is_estimated(model):
    shares = [model.missing_share(model.graph.relations.number(name)) for name in ("borders", "lies_in", "served_by")]
    assert shares == pytest.approx([regions.HIDDEN_SHARE] * 3, abs=0.03)


@pytest.mark.parametrize("truth", [TRUE, FALSE])
def test_reviews_correct_their_relation_most_and_an_undo_takes_that_back(mapped, model, log, truth):
    found = missing_facts(model).filter(relation="borders")
    reviewed = found.head(8) if truth == FALSE else found.tail(8)
    for *ids, probability in reviewed.select(*PARTS, "probability").rows():
        log.decide([Verdict(truth, *ids, probability)], MISSING, "blend")
    after, borders = mapped.predictor("g"), model.graph.relations.number("borders")
    offsets = after.review_offsets if truth == TRUE else -after.review_offsets
    assert offsets[borders] > 1.5 and offsets[borders] > 3 * np.delete(offsets, borders).max() > 0
    assert not mapped.predictor("g", "rules").review_offsets.any()
    others = found.select(PARTS)[8:-8].rows()
    change = probabilities(after, others).mean() - probabilities(model, others).mean()
    assert change > 0.02 if truth == TRUE else change < -0.1
    for step in log.standing().live_steps:
        log.undo(step.number)
    assert not mapped.predictor("g").review_offsets.any()


def test_a_correction_counts_once_although_later_percentages_include_it(mapped, log):
    offsets = []
    for probability, offset in ((0.9, 0), (0.5, -np.log(9))):
        step = log.decide([Verdict(FALSE, "R00", "borders", "R99", probability, offset)], MISSING, "blend")
        offsets.append(mapped.predictor("g").review_offsets)
        log.undo(step)
    assert offsets[0].min() < 0 and offsets[0] == pytest.approx(offsets[1])


def test_the_leaderboard_agrees_with_evaluate_after_facts_are_accepted(mapped, log):
    def leading():
        return open_graph("g", mapped.home).leaderboard().filter(model="blend")["mrr"][0]

    before = leading()
    log.decide([Verdict(TRUE, *fact) for fact in HIDDEN], MISSING, "blend")
    assert leading() == leading() == pytest.approx(evaluate(mapped.predictor("g", train_only=True))["mrr"])
    assert abs(leading() - before) > 0.005


def test_the_calibration_curve_rises(model):
    curve = comparison.reliability({"blend": model.calibration})
    assert curve["said"].is_sorted() and curve["right"][0] < 0.05 and curve["right"][-1] > 0.6


def test_an_earlier_checkpoint_keeps_its_fit_to_labelled_triples():
    triple = {"weights": [0.5] * 8, "intercept": 1.0, "offsets": [0.2]}
    stored = {"answer": {}, "triple": triple, "relation": {}, "missed": 0.1, "facts": 9, "labelled_negatives": True}
    assert vars(Calibration.from_json(stored).labelled) == triple | {"trees": "", "details": []}
    assert Calibration.from_json(stored | {"labelled_negatives": False}).labelled is None
