import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.errors import LacunaError
from engine.workspace.loading import load_predictor
from engine.workspace.shelf import Shelf


def test_what_was_used_longest_ago_makes_room_and_what_cannot_fit_is_refused():
    shelf, loaded = Shelf(lambda: 10, most=8), []
    for key in "abacab":
        shelf.get(key, lambda: 4, lambda key=key: loaded.append(key))
    assert loaded == list("abcb")
    with pytest.raises(LacunaError, match="LACUNA_MEMORY_GB"):
        shelf.get("huge", lambda: 11, list)


def test_visitors_who_ask_at_once_get_one_copy():
    shelf = Shelf(lambda: 10, most=8)
    with ThreadPoolExecutor(10) as pool:
        copies = list(pool.map(lambda _: shelf.get("a", lambda: 1, lambda: time.sleep(0.05) or object()), range(10)))
    assert len(set(copies)) == 1


def test_a_member_is_in_memory_once_and_its_weights_serve_any_facts(trained):
    graph = trained.graph("people")
    blend, member, blind = (
        load_predictor(trained.checkpoint("people", kind), graph, train_only).scorer
        for kind, train_only in (("blend", False), ("complex", False), ("complex", True))
    )
    assert member in blend.scouts() and blind is not member and blind._stored is member._stored
