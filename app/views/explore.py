"""Explore: an entity's neighbourhood, the paths to another entity, and the entities most like it."""

from dataclasses import replace

import polars as pl
import streamlit as st

from app import url
from app.bench import Bench
from app.widgets.canvas import Drawing, hidden_node, show_canvas
from app.widgets.downloads import download_menu
from app.widgets.layout import lanes, rings
from app.widgets.pickers import entity_picker
from app.widgets.rows import entity_row, row_list
from app.widgets.text import errors_shown, escape, plain, sentence
from engine.arrays import int_rows
from engine.completion.predictor import Predictor
from engine.completion.suggestions import likely_facts, similar_entities
from engine.graph.graph import Graph, Triple
from engine.graph.neighbourhood import Hidden, neighbourhood
from engine.graph.routes import LONGEST_PATH, paths_between
from engine.wording import counted

DEPTHS = (1, 2, 3)
MOST_MARKERS = 6  # for hidden edges; the caption counts them all
MOST_EXPANSIONS = 40
PREDICTIONS = "A dashed edge is not in the graph. Its percentage is the chance that it is true."
NEW_CENTRE = {"selected": None, "open": None, "to": None}


def show(bench: Bench) -> None:
    graph = bench.graph
    st.caption("Walk the graph. Click an entity to select it, and click it again to draw its neighbours.")
    first, second, third, fourth = st.columns([3, 3, 3, 2])
    with first:
        centre = entity_picker(graph, "Entity", "entity", **NEW_CENTRE)
    if centre is None:
        _examples(graph)
        return
    with second:
        end = entity_picker(graph, "Find paths to", "to", selected=None)
    with third:
        along = url.numbers("along", graph.relations)
        relations = st.multiselect(
            "Relations", range(len(graph.relations)), format_func=graph.relations.name, placeholder="All",
            **url.bound("along", along, lambda chosen: list(map(graph.relations.id, chosen))),
        )  # fmt: skip
    depth = url.integer("depth", 1) if url.integer("depth", 1) in DEPTHS else 1
    fourth.segmented_control("Depth", DEPTHS, required=True, disabled=end is not None, **url.bound("depth", depth, str))
    selected = url.number("selected", graph.entities)
    selected = centre if selected is None else selected
    model = None
    with st.container(), errors_shown():  # without its model, the graph can still be walked
        model = bench.predictor() if bench.checkpoint else None
    left, right = st.columns([8, 3], gap="medium")
    with left:
        if end is None:
            _neighbourhood(graph, model, centre, selected, depth, relations)
        else:
            _paths(graph, centre, end, selected, relations)
    with right:
        _entity_card(graph, selected, is_centre=selected == centre, can_expand=end is None)
        _similar(graph, model, selected)


def _examples(graph: Graph) -> None:
    st.markdown("Or start from one of the best-connected entities.")
    with st.container(horizontal=True):
        for entity in graph.profile.best_connected[:5].tolist():
            st.button(
                escape(graph.entities.name(entity)),
                key=f"example:{entity}",
                on_click=_centre_on,
                args=(graph.entities.id(entity),),
            )


def _centre_on(id_: str) -> None:
    url.put(entity=id_, **NEW_CENTRE)


def _expand(id_: str) -> None:
    url.put(selected=id_, open=[*st.query_params.get_all("open"), id_])


def _neighbourhood(
    graph: Graph, model: Predictor | None, centre: int, selected: int, depth: int, relations: list[int]
) -> None:
    expanded = url.numbers("open", graph.entities)[:MOST_EXPANSIONS]
    around = neighbourhood(graph, centre, depth, relations, expanded)
    canvas, tools = st.container(), st.container(horizontal=True, vertical_alignment="center")
    predicted: dict[Triple, float] = {}
    is_quick = model and not model.scorer.is_slow
    wanted = url.get("predicted", "1" if is_quick else "0") == "1"
    if model and tools.toggle("Predicted facts", **url.bound("predicted", wanted, lambda on: str(int(on)))):
        for entity in dict.fromkeys([centre, *expanded[-2:]]):
            predicted |= likely_facts(model, entity, relations) if entity in around.drawn else {}
    markers = around.hidden[:MOST_MARKERS]
    links = [
        (fact.head, fact.tail) for fact in sorted(around.triples, key=lambda fact: fact.relation) + list(predicted)
    ]
    marked = {hidden_node(index): group.entity for index, group in enumerate(markers)}
    links += [(entity, marker) for marker, entity in marked.items()]
    drawing = Drawing(graph, positions := rings(centre, links), large=[centre])
    drawing.add_facts(around.triples)
    drawing.add_hidden(markers)
    for triple, probability in predicted.items():
        drawing.add_prediction(triple, probability)

    def on_click(node: int) -> None:
        if node in positions and (node < 0 or node == selected):
            _expand(graph.entities.id(marked.get(node, node)))
        elif node in positions:
            url.put(selected=graph.entities.id(node))

    with canvas:
        show_canvas(drawing.data("Neighbourhood", 520), selected if selected in positions else None, on_click)
        drawing.show_legend()
        remarks = [f"{counted(len(around.triples), 'fact')} drawn.", _hidden_in_words(graph, around.hidden)]
        plain(" ".join(remarks + [PREDICTIONS] * bool(predicted)), "lacuna-quiet")
    with tools:
        download_menu(
            "neighbourhood", lambda: _facts_table(graph, around.triples, predicted), "Download the drawn facts"
        )
        if expanded:
            st.button(
                "Collapse",
                icon=":material/undo:",
                type="tertiary",
                on_click=url.put,
                kwargs={"open": None, "selected": None},
            )


def _hidden_in_words(graph: Graph, hidden: list[Hidden]) -> str:
    if not hidden:
        return ""
    parts = []
    for group in hidden[:3]:
        backwards, relation = divmod(group.relation, len(graph.relations))
        end = f"{'to' if backwards else 'from'} {graph.entities.name(group.entity)}"
        parts.append(f"{group.count:,} “{graph.relations.name(relation)}” {end}")
    rest = f", and {sum(group.count for group in hidden[3:]):,} more" if hidden[3:] else ""
    return f"Hidden to keep it readable: {', '.join(parts)}{rest}."


def _facts_table(graph: Graph, facts: list[Triple], predicted: dict[Triple, float]) -> pl.DataFrame:
    return graph.table(int_rows(facts + list(predicted), 3)).with_columns(
        known=pl.Series([True] * len(facts) + [False] * len(predicted), dtype=pl.Boolean),
        probability=pl.Series([1.0] * len(facts) + list(predicted.values()), dtype=pl.Float64),
    )


def _paths(graph: Graph, start: int, end: int, selected: int, relations: list[int]) -> None:
    paths = paths_between(graph, start, end, relations)
    if paths:
        drawing = Drawing(graph, positions := lanes(start, end, paths), large=(start, end))
        drawing.add_facts(fact for path in paths for fact in path)
        show_canvas(
            drawing.data("Paths", 420),
            selected if selected in positions else None,
            lambda node: url.put(selected=graph.entities.id(node)),
        )
        drawing.show_legend()
        for number, path in enumerate(paths, start=1):
            plain(f"{number}. " + "; ".join(sentence(graph, fact) for fact in path), "lacuna-quiet")
    else:
        along = " along these relations" if relations else ""
        st.info(
            "Choose two different entities."
            if start == end
            else f"No path of up to {LONGEST_PATH} steps joins them{along}."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Back to the neighbourhood",
            icon=":material/undo:",
            type="tertiary",
            on_click=url.put,
            kwargs={"to": None, "selected": None},
        )
        numbers = pl.Series("path", [number for number, path in enumerate(paths, start=1) for _ in path], pl.Int32)
        download_menu(
            "paths", lambda: graph.table(int_rows([f for path in paths for f in path], 3)).insert_column(0, numbers)
        )


def _entity_card(graph: Graph, entity: int, is_centre: bool, can_expand: bool) -> None:
    row = graph.entities.table.row(entity, named=True)
    facts = graph.facts.about(entity)
    with st.container(border=True, gap="xsmall"):
        plain(row["name"], "lacuna-lead")
        plain(" · ".join([*row["types"][:3], counted(len(facts), "fact")]), "lacuna-quiet")
        if row["description"]:
            plain(row["description"][:400] + "…" * (len(row["description"]) > 400))
        if row["aliases"]:
            plain("Also: " + ", ".join(row["aliases"][:6]), "lacuna-quiet")
        for attribute in [*row["attributes"][:6], *[{"key": "id", "value": row["id"]}] * (row["id"] != row["name"])]:
            plain(f"{attribute['key']}: {attribute['value'][:100]}", "lacuna-quiet")
        with st.container(horizontal=True, gap="xsmall"):
            if can_expand:
                st.button("Expand", on_click=_expand, args=(row["id"],))
            if not is_centre:
                st.button("Centre", on_click=_centre_on, args=(row["id"],))
        url.link("complete", "Ask about it", **_first_question(graph, entity))
        download_menu("facts", lambda: graph.table(facts), "Download its facts")


def _first_question(graph: Graph, entity: int) -> dict[str, str]:
    backwards, relation = divmod(int(graph.profile.fit_of_all(entity).argmax()), len(graph.relations))
    given, asked = ("tail", "head") if backwards else ("head", "tail")
    return {given: graph.entities.id(entity), "relation": graph.relations.id(relation), "ask": asked}


def _similar(graph: Graph, model: Predictor | None, entity: int) -> None:
    similar = similar_entities(graph, model.scorer.entity_vectors() if model else None, entity)
    if not similar:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Similar**", width="stretch", help="How alike the two are to the model, from 0 to 1.")
        table = graph.entities.table[list(similar)].select("id", "name", "description")
        download_menu("similar", lambda: table.with_columns(similarity=pl.Series(list(similar.values()))))
    rows = [
        replace(entity_row(graph, other), detail="", figure=f"{cosine:.2f}", share=cosine)
        for other, cosine in similar.items()
    ]
    row_list("Similar entities", rows, None, _centre_on)
