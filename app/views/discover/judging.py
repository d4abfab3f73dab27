"""A list of findings beside the chosen one, with its evidence and the keys that decide it."""

from collections.abc import Sequence
from typing import Any

import polars as pl
import streamlit as st

from app import resources, url
from app.bench import Bench
from app.reports.answer import export_answer
from app.resources import workspace
from app.views.discover.rescoring import kept_up
from app.widgets.downloads import download_menu
from app.widgets.evidence import Evidence, explore_links
from app.widgets.rows import Row, row_list
from app.widgets.sidebar import reviewer
from app.widgets.text import escape, headed, percent, plain, title_of
from app.widgets.views import ROWS_A_PAGE, Pager
from engine.completion.predictor import Predictor
from engine.completion.questions import triple_of
from engine.discovery.missing import rescored
from engine.discovery.verdicts import FALSE, MISSING, OUTCOMES, SUSPECT, TRUE, Verdict
from engine.errors import LacunaError
from engine.graph.readers.triples import PARTS
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.decisions import FactLog

ACTIONS = {
    MISSING: {TRUE: ("Accept", "Y"), FALSE: ("Reject", "N")},
    SUSPECT: {TRUE: ("Right, keep it", "Y"), FALSE: ("Wrong, remove it", "N")},
}
NOTHING = {MISSING: "No missing fact stands out here.", SUSPECT: "No stored fact looks wrong here."}

Finding = dict[str, Any]


def key_of(finding: Finding) -> str:
    return "\t".join(finding[part] for part in PARTS)


class Review:
    def __init__(self, bench: Bench, listing: str, checkpoint: Checkpoint, predictor: Predictor) -> None:
        self._bench, self._listing, self._predictor = bench, listing, predictor
        self._model, self._checkpoint = checkpoint.manifest.kind, checkpoint.folder
        self._log = FactLog(workspace, bench.name)
        self._verdicts = self._log.standing()
        self._made: list[tuple[int, dict[str, str]]] = st.session_state.setdefault(f"made:{bench.name}:{listing}", [])

    def show(self, table: pl.DataFrame, searched_at: int, meaning: str) -> None:
        """What was decided before the search is left out. What has been decided since keeps its place."""
        said = self._verdicts.table().select(*PARTS, "verdict", "step", "who")
        table = table.join(said, on=PARTS, how="left", maintain_order="left")
        table = table.filter(pl.col("step").fill_null(searched_at + 1) > searched_at).with_row_index("place")
        if table.is_empty():
            st.info(NOTHING[self._listing])
            return
        pager, (left, right) = Pager(table), st.columns([5, 6], gap="medium")
        is_outdated = self._listing == MISSING and searched_at != self._bench.edition.verdicts
        page = self._with_offsets(pl.DataFrame(pager.rows, table.schema))
        with st.sidebar:  # which keeps the list from jumping while it is followed
            rows = (kept_up(page, self._checkpoint, self._bench.edition) if is_outdated else page).to_dicts()
        first_open = next((row for row in rows if not row["verdict"]), rows[0])
        chosen = next((row for row in rows if key_of(row) == url.get("fact")), first_open)
        with left:
            with st.container(horizontal=True, vertical_alignment="center"):
                decided = table["verdict"].count()
                st.markdown(f"**{table.height:,} found**" + f" · {decided:,} decided" * bool(decided), width="stretch")
                download_menu(self._listing, lambda: self._download(table, is_outdated))
            row_list("Findings", list(map(self._row, rows)), key_of(chosen), lambda key: url.put(fact=key), 440)
            pager.show()
            st.caption(escape(meaning))
        with right, st.container(border=True):
            following = table.filter(pl.col("place") > chosen["place"], pl.col("verdict").is_null()).head(1)
            self._finding(chosen, next(iter(following.to_dicts()), chosen), meaning)

    def _with_offsets(self, findings: pl.DataFrame) -> pl.DataFrame:
        """What earlier reviews had added to each one's log-odds at the time of the search."""
        relations = self._predictor.graph.relations.numbers(findings["relation"])
        return findings.with_columns(offset=self._predictor.review_offsets[relations])

    def _download(self, table: pl.DataFrame, is_outdated: bool) -> pl.DataFrame:
        if is_outdated:
            predictor = resources.predictor_in(self._checkpoint, self._bench.edition, False)
            table = table.update(rescored(predictor, table), on=PARTS)
        return table.drop("place", "step")

    def _row(self, finding: Finding) -> Row:
        chance, outcome = finding["probability"], OUTCOMES.get((self._listing, finding["verdict"]), "")
        return Row(key_of(finding), title_of(finding), badge=outcome, figure=percent(chance), share=chance)

    def _finding(self, finding: Finding, following: Finding, meaning: str) -> None:
        graph, is_suspect = self._predictor.graph, self._listing == SUSPECT
        status = "In the graph, and {} likely to be wrong." if is_suspect else "Not in the graph, and {} likely."
        outcome = OUTCOMES.get((self._listing, finding["verdict"]))
        said = (
            f"{outcome.capitalize()} by {finding['who']}."
            if outcome
            else status.format(percent(finding["probability"]))
        )
        beside_title, instead = headed(title_of(finding), said), self._instead(finding)
        with st.container(horizontal=True, vertical_alignment="center"):
            self._actions(finding, instead, following)
        if expected := f"The rules expect instead: {title_of(instead)}" if instead else "":
            plain(expected, "lacuna-warning")
        triple = triple_of(graph, instead or finding)
        reasons = self._predictor.explain_from_both_ends(triple)
        evidence = Evidence.of(self._predictor.scorer, triple, reasons, is_known=is_suspect and not instead)
        with beside_title:
            export_answer(self._bench, self._model, title_of(finding), f"{said} {expected}", evidence, meaning)
        evidence.show()
        with st.container(horizontal=True):
            explore_links(graph, *triple_of(graph, finding)[::2])

    def _instead(self, finding: Finding) -> Finding | None:
        own = {name.removeprefix("instead_"): value for name, value in finding.items() if name.startswith("instead_")}
        return finding | own if own.get("head") else None

    def _actions(self, finding: Finding, instead: Finding | None, following: Finding) -> None:
        """A button's key holds its fact, so a key press that comes too late decides nothing."""
        ids = [finding[part] for part in PARTS]
        steps = {
            action: [Verdict._make([truth, *ids, finding["probability"], finding["offset"]])]
            for truth, action in ACTIONS[self._listing].items()
        }
        if instead:
            steps["Replace it", "E"] = [*steps[ACTIONS[SUSPECT][FALSE]], Verdict(TRUE, *(instead[p] for p in PARTS))]
        for (label, key), verdicts in steps.items():
            st.button(
                label, f"{label}:{ids}", shortcut=key, type="primary" if label == "Accept" else "secondary",
                disabled=workspace.read_only or bool(finding["verdict"]),
                on_click=self._decide, args=(verdicts, finding, following),
            )  # fmt: skip
        made = [step for step in self._made if step[0] not in self._verdicts.undone]
        undone = (finding["step"], _view_of(finding)) if finding["verdict"] else made[-1] if made else None
        st.button(
            "Undo", f"undo:{undone}", shortcut="U", type="tertiary", disabled=workspace.read_only or not undone,
            on_click=self._undo, args=undone,
        )  # fmt: skip

    def _decide(self, verdicts: Sequence[Verdict], finding: Finding, following: Finding) -> None:
        try:
            step = self._log.decide(verdicts, self._listing, self._model, reviewer())
        except LacunaError as error:
            st.session_state["notice"] = escape(f"This was not saved. {error}")
            return
        self._made += [(step, _view_of(finding))] if step else []
        url.put(**_view_of(following))

    def _undo(self, step: int, view: dict[str, str]) -> None:
        self._log.undo(step, reviewer())
        url.put(**view)


def _view_of(finding: Finding) -> dict[str, str]:
    page = finding["place"] // ROWS_A_PAGE
    return {"fact": key_of(finding), "page": str(page + 1) if page else ""}
