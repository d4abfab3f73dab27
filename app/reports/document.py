"""The file itself: the pages' own styles and drawing code, and only the libraries that its parts need."""

import html
import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.bench import Bench
from app.widgets import markup
from app.widgets.canvas import VIS_NETWORK
from app.widgets.component import FOLDER, script_of
from app.widgets.downloads import file_button

if TYPE_CHECKING:
    import plotly.graph_objects as go

POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
HELP = "One file to send to someone. It opens in any browser, without Lacuna or a network."


class Report:
    def __init__(self, bench: Bench, title: str) -> None:
        self._title = title
        self._origin = f"From the graph “{bench.name}” ({bench.graph.summary}) on {datetime.now(UTC):%Y-%m-%d}."
        self._parts: list[str] = []
        self._drawings: list[Mapping[str, Any]] = []
        self._has_charts = False

    def add(self, *parts: str) -> None:
        """HTML."""
        self._parts += parts

    def heading(self, text: str) -> None:
        self.add(f'<h2 dir="auto">{html.escape(text)}</h2>')

    def note(self, text: str) -> None:
        self.add(markup.paragraph(text, "lacuna-quiet"))

    def drawing(self, data: Mapping[str, Any]) -> None:
        self.add(f'<div id="drawing-{len(self._drawings)}"></div>')
        self._drawings.append(data)

    def chart(self, figure: "go.Figure") -> None:
        figure.update_layout(template="plotly_white", font={"family": "system-ui, sans-serif", "size": 14})
        figure.update_xaxes(automargin=True).update_yaxes(automargin=True)
        self.add(
            figure.to_html(
                config={"displayModeBar": False},
                include_plotlyjs=not self._has_charts,
                full_html=False,
                default_height=figure.layout.height,
            )
        )
        self._has_charts = True

    def content(self) -> bytes:
        styles = "".join(map(_text, (FOLDER / "widgets.css", Path(__file__).with_name("report.css"))))
        title = html.escape(self._title)
        return (
            f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
            f'<meta name="viewport" content="width=device-width"><title>{title}</title><style>{styles}</style></head>'
            f'<body><header>{_text(FOLDER / "logo.svg")}<h1 dir="auto">{title}</h1>'
            f"{markup.paragraph(self._origin, 'lacuna-quiet')}</header>"
            f"<main>{''.join(self._parts)}</main>{self._drawing_scripts()}</body></html>"
        ).encode()

    def _drawing_scripts(self) -> str:
        if not self._drawings:
            return ""
        drawings = json.dumps(self._drawings).replace("<", "\\u003c")  # so that no name can end the script
        return (
            f"<script>{_text(VIS_NETWORK)}\n;window.lacunaVis = Promise.resolve(vis)</script>"
            f'<script type="module">{script_of("canvas")}\n{drawings}.forEach((data, number) => '
            "draw({ parentElement: document.getElementById(`drawing-${number}`), data }));</script>"
        )


def export_button(name: str, report: Callable[[], Report]) -> None:
    file_button("Export as HTML", f"{name}.html", lambda: report().content(), help=HELP, icon=":material/ios_share:")


def _text(path: Path) -> str:
    return path.read_text("utf-8")
