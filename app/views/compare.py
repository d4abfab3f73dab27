"""Compare: the trained models on the same test facts, and on one question."""

from dataclasses import replace
from itertools import combinations

import polars as pl
import streamlit as st

from app import resources, url
from app.bench import Bench
from app.widgets import charts
from app.widgets.canvas import TYPE_COLOURS, type_colour
from app.widgets.downloads import download_menu
from app.widgets.question import asked_part, example_questions, question_form
from app.widgets.rows import Row, row_list
from app.widgets.text import percent, plain
from app.widgets.views import choose_view
from engine.arrays import int_rows
from engine.completion import comparison
from engine.completion.questions import answer_table
from engine.completion.suggestions import embedding_map
from engine.graph.readers.triples import PARTS
from engine.wording import counted
from engine.workspace.checkpoints import Checkpoint

VIEWS = {
    "leaderboard": "Leaderboard", "question": "One question", "groups": "By group",
    "calibration": "Calibration", "disagreements": "Disagreements", "map": "Map",
}  # fmt: skip
PLACES, MOST_GROUPS, MOST_SIDE_BY_SIDE = 8, 15, 4
COLUMNS = {
    "mrr": ("MRR", "%.3f", "The mean of 1 / rank of the true answer. 1 is perfect."),
    "margin": ("±", "%.3f", "Half of the MRR's 95% interval."),
    **{f"hits@{k}": (f"Hits@{k}", "%.3f", f"How often the true answer is in the first {k}.") for k in (1, 3, 10)},
    "mean_rank": ("Mean rank", "%.1f", "Lower is better."),
    "training_s": ("Training", "%.0f s", "With its parts, on the machine that trained it."),
    "latency_ms": ("Latency", "%.1f ms", "Of one query, on that machine."),
    "size_mb": ("Size", "%.1f MB", "On disk, with its parts."),
}

Models = dict[str, Checkpoint]


def show(bench: Bench) -> None:
    st.caption("See which model suits this graph, and where they differ.")
    view = choose_view(VIEWS)
    models = dict(bench.models)
    if not models:
        st.info("Models will be compared here once one is trained.")
    elif view == "question":
        _one_question(bench, models)
    elif view == "map":
        _map(bench)
    elif not len(bench.graph.test):
        st.info("This graph has no test facts to measure on. You can still compare the answers to one question.")
    else:
        current = {kind: checkpoint for kind, checkpoint in models.items() if not checkpoint.is_stale(bench.graph)}
        cases = resources.cases_in(tuple(checkpoint.folder for checkpoint in current.values()), bench.edition)
        views = {"leaderboard": _leaderboard, "groups": _groups, "calibration": _calibration}
        views.get(view, _disagreements)(bench, current, cases)
        if stale := [kind for kind in models if kind not in current]:
            st.caption(f"Left out, since the graph has changed since their training: {', '.join(stale)}.")


def _leaderboard(bench: Bench, models: Models, cases: pl.DataFrame) -> None:
    costs = [
        {
            "model": kind,
            "training_s": c.manifest.seconds,
            "latency_ms": c.manifest.metrics["latency_ms"],
            "size_mb": c.size / 1e6,
        }
        for kind, c in models.items()
    ]
    table = comparison.leaderboard(cases)
    table = table.join(pl.DataFrame(costs), on="model", how="left", maintain_order="left") if costs else table
    config = {
        name: st.column_config.NumberColumn(title, format=form, help=help_)
        for name, (title, form, help_) in COLUMNS.items()
    }
    order = ["model", *(name for name in COLUMNS if name in table)]
    st.dataframe(
        table, column_order=order, column_config={"model": "Model", **config}, height="content", placeholder=""
    )
    download_menu("leaderboard", lambda: table.select(order))
    facts = counted(cases.height // table.height // 2, "held-out fact")
    st.caption(
        f"All are measured on the same {facts}, asked from both ends, with other true answers set aside. "
        "`frequency` is the baseline to beat. Hover over a column's title for its meaning. "
        "The Models page trains more."
    )


def _groups(bench: Bench, models: Models, cases: pl.DataFrame) -> None:
    grouping = url.get("groups") if url.get("groups") in comparison.GROUPINGS else "relation"
    st.radio("By", comparison.GROUPINGS, horizontal=True, label_visibility="collapsed", **url.bound("groups", grouping))
    table = comparison.by_group(bench.graph, cases, grouping)
    shown = table.head(MOST_GROUPS * cases["model"].n_unique())
    charts.show_chart(charts.group_bars(shown), 110 + 11 * shown.height + 14 * shown["group"].n_unique())
    download_menu(f"by-{grouping}", lambda: table)
    st.caption(
        f"In brackets, the number of queries; the {MOST_GROUPS} largest groups are drawn. "
        "The degree is how many training facts the given entity has."
    )


def _calibration(bench: Bench, models: Models, cases: pl.DataFrame) -> None:
    table = comparison.reliability(cases.filter(pl.col("confidence").is_not_nan()))
    charts.show_chart(charts.reliability_curves(table), 460)
    download_menu("calibration", lambda: table)
    st.caption("On held-out queries. A model above the dotted line is too modest, and one below it too sure.")


def _disagreements(bench: Bench, models: Models, cases: pl.DataFrame) -> None:
    kinds = cases["model"].unique(maintain_order=True).to_list()
    if len(kinds) < 2:
        st.info("This needs a current model besides the baseline.")
        return
    one, other = (
        str(column.selectbox(label, kinds, **url.bound(name, url.get(name) if url.get(name) in kinds else default)))
        for column, label, name, default in zip(
            st.columns(2), ("One model", "Another"), ("one", "other"), kinds, strict=False
        )
    )
    found = comparison.disagreements(cases, one, other, most=30)
    table = bench.graph.table(found.select(PARTS).to_numpy()).hstack(found.drop(PARTS))
    if table.is_empty():
        st.info("They rank every answer alike.")
        return
    rows = [
        Row(
            str(number),
            " → ".join("?" if part == case["asked"] else case[f"{part}_name"] for part in PARTS),
            detail=f"{case[case['asked'] + '_name']} is number {case['rank']:,.0f} for {one}, "
            f"and {case['other_rank']:,.0f} for {other}.",
        )
        for number, case in enumerate(table.to_dicts())
    ]

    def ask(number: str) -> None:
        case = table.row(int(number), named=True)
        compared = [kind for kind in (one, other) if kind in models]
        url.put(
            view="question",
            ask=case["asked"],
            blind="1",
            models=compared,
            type=None,
            **{part: case[part] for part in PARTS},
        )

    row_list("Disagreements", rows, None, ask, height=440)
    download_menu("disagreements", lambda: table)
    st.caption("Click a question to see both models' answers.")


def _one_question(bench: Bench, models: Models) -> None:
    graph, asked = bench.graph, asked_part()
    question, of_type = question_form(graph, asked)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = [kind for kind in st.query_params.get_all("models") if kind in models] or list(models)[:3]
        chosen = chosen[:MOST_SIDE_BY_SIDE]
        st.multiselect("Models", models, max_selections=MOST_SIDE_BY_SIDE, **url.bound("models", chosen))
        is_blind = st.toggle(
            "Hide the held-out facts from them", **url.bound("blind", bool(url.get("blind")), lambda on: "1" * on)
        )
    if question is None:
        example_questions(graph)
        return
    questions, catalog = int_rows(question, 3), graph.relations if asked == "relation" else graph.entities
    lists, tables = {}, []
    for kind, column in zip(chosen, st.columns(len(chosen)), strict=True):
        with column:
            st.markdown(f"**{kind}**" + " (stale)" * models[kind].is_stale(graph))
            answers = (
                replace(bench, checkpoint=models[kind]).predictor(is_blind).answer(questions, PLACES, of_type=of_type)
            )
            tables.append(table := answer_table(graph, questions, answers).with_columns(model=pl.lit(kind)))
            lists[kind] = answers[asked].to_list()
            rows = [
                Row(
                    answer[asked],
                    answer[f"{asked}_name"],
                    badge="true" * answer["known"],
                    figure=percent(chance),
                    share=chance,
                )
                for answer, chance in zip(table.to_dicts(), table["probability"], strict=True)
            ]
            row_list(f"Answers of {kind}", rows, url.get("answer"), lambda id_: url.put(answer=id_))
    if len(lists) > 1 and any(lists.values()):
        shared = (f"{a} and {b}: {len(set(lists[a]) & set(lists[b]))}" for a, b in combinations(lists, 2))
        plain(f"New answers in common, of the first {PLACES}. {'; '.join(shared)}.", "lacuna-quiet")
        names = {answer: catalog.name(answer) for listed in lists.values() for answer in listed}
        charts.show_chart(charts.rank_flow(lists, names), 400)
    download_menu("compared", lambda: pl.concat(tables))


def _map(bench: Bench) -> None:
    graph, vectors = bench.graph, bench.predictor().scorer.entity_vectors()
    if vectors is None:
        st.info("This model has no vectors for entities. Choose one that has in the sidebar, such as the default.")
        return
    table = embedding_map(graph, vectors)
    coloured = graph.entities.type_names[: len(TYPE_COLOURS)]
    drawn = table.with_columns(type=pl.when(pl.col("type").is_in(coloured)).then("type").otherwise(pl.lit("")))
    charts.show_chart(charts.entity_map(drawn, {name: type_colour(graph, name) for name in (*coloured, "")}), 520)
    download_menu("map", lambda: table)
    st.caption(
        f"The {counted(table.height, 'best-connected entity', 'best-connected entities')} as the sidebar's model sees "
        "them, along the two directions in which they differ most. Drag to zoom, and double-click to go back."
    )
