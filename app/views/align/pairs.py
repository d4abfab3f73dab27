"""Browsing seeds and proposals, and looking up one entity's candidates."""

from dataclasses import replace
from typing import Any

import streamlit as st

from app import url
from app.pair_bench import PairBench
from app.widgets.downloads import download_menu
from app.widgets.pair_evidence import show_entities, show_reasons
from app.widgets.pickers import entity_picker
from app.widgets.rows import Row, entity_row, row_list
from app.widgets.text import escape, percent, plain
from app.widgets.views import Pager, choose_view, search_box
from engine.alignment.alignment import Alignment
from engine.alignment.following import Snapshot
from engine.alignment.review import doubtful_seeds, open_proposals
from engine.alignment.tables import pair_table
from engine.graph.search import matching_text
from engine.wording import counted

CANDIDATES_SHOWN = 10
MEANING = "The percentage is the chance that the two are the same."


def browse(bench: PairBench, snapshot: Snapshot) -> None:
    pairing, alignment = bench.pairing, snapshot.alignment
    proposed, probabilities = open_proposals(alignment, bench.known, pairing.counts[1])
    doubted = doubtful_seeds(alignment)
    lists = {"proposed": proposed, "seeds": bench.known.same, "doubted": doubted[:, :2]}
    titles = {"proposed": f"{len(proposed):,} proposed", "seeds": counted(len(bench.known.same), "seed")}
    titles = dict(sorted(titles.items(), key=lambda item: not len(lists[item[0]])))  # an empty list is not the default
    left, right = st.columns([4, 7], gap="medium")
    with left:
        titles["doubted"] = f"{len(doubted):,} doubtful"
        wanted = choose_view(titles, "list", page=None, left=None, right=None)
        chances = {"probability": probabilities} if wanted == "proposed" else {}
        with st.container(horizontal=True, vertical_alignment="center"):
            table = matching_text(pair_table(pairing, lists[wanted], **chances), search_box("Search by name or id"))
            download_menu("pairs", lambda: table)
        if table.is_empty():
            st.info("The evidence contradicts no seed." if wanted == "doubted" else "There is no such pair.")
            return
        pager = Pager(table)
        chosen = _pair_list(pager.rows)
        pager.show()
        st.caption(MEANING)
    with right, st.container(border=True):
        pair = pairing.left.entity_finder.resolve(chosen["left"]), pairing.right.entity_finder.resolve(chosen["right"])
        for rival in doubted[(doubted[:, :2] == pair).all(axis=1), 3]:
            better = "" if rival in bench.known.same[:, 1] else f" “{pairing.right.entities.name(rival)}” fits better."
            plain(f"The evidence does not support this seed.{better}", "lacuna-warning")
        _details(bench, alignment, pair)


def _pair_list(pairs: list[dict[str, Any]]) -> dict[str, Any]:
    chosen = next((n for n, pair in enumerate(pairs) if (pair["left"], pair["right"]) == _in_url()), 0)
    row_list(
        "Pairs", [pair_row(number, pair) for number, pair in enumerate(pairs)], str(chosen),
        lambda number: url.put(left=pairs[int(number)]["left"], right=pairs[int(number)]["right"]), height=470,
    )  # fmt: skip
    return pairs[chosen]


def _in_url() -> tuple[str, str]:
    return url.get("left"), url.get("right")


def pair_row(number: int, pair: dict[str, Any]) -> Row:
    row, probability = Row(str(number), f"{pair['left_name']} = {pair['right_name']}"), pair.get("probability")
    return (
        replace(row, badge="seed")
        if probability is None
        else replace(row, figure=percent(probability), share=probability)
    )


def look_up(bench: PairBench, snapshot: Snapshot) -> None:
    left, right = st.columns([4, 7], gap="medium")
    with left:
        sides = {str(side): f"In {escape(name)}" for side, name in enumerate(bench.names)}
        side = int(choose_view(sides, "side", left=None, right=None))
        own, other = ("left", "right")[:: 1 - 2 * side]
        entity = entity_picker(bench.pairing.graphs[side], "Entity", own, **{other: None})
        if entity is None:
            st.caption("Choose an entity to see its candidates in the other graph.")
            return
        graph, seeds = bench.pairing.graphs[1 - side], bench.known.same
        partners = seeds[seeds[:, side] == entity, 1 - side]
        rows = [replace(entity_row(graph, partner), badge="seed") for partner in partners] + [
            replace(entity_row(graph, candidate), figure=percent(probability), share=probability)
            for candidate, probability in snapshot.alignment.candidates_of(entity, side)[:CANDIDATES_SHOWN]
            if candidate not in partners
        ]
        if not rows:
            if entity in bench.known.alone[:, side]:
                st.info("It has been decided that it has no partner.")
                url.link("curate", "See who, or undo it", view="history", find=url.get(own))
            else:
                st.info("Nothing in the other graph resembles it.")
            return
        chosen = next((row.id for row in rows if row.id == url.get(other)), rows[0].id)
        row_list("Candidates", rows, chosen, lambda id_: url.put(**{other: id_}), height=440)
        st.caption(MEANING)
    with right, st.container(border=True):
        candidate = graph.entity_finder.resolve(chosen)
        _details(bench, snapshot.alignment, (candidate, entity) if side else (entity, candidate))


def _details(bench: PairBench, alignment: Alignment, pair: tuple[int, int]) -> None:
    show_entities(bench.pairing, bench.names, pair)
    show_reasons(bench.pairing, alignment, pair)
    ids = {"left": bench.pairing.left.entities.id(pair[0]), "right": bench.pairing.right.entities.id(pair[1])}
    url.link("curate", "Decide this pair", **ids)
