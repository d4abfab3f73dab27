"""Pieces of HTML that pages and exported reports share. Users' text is escaped here."""

import html
from collections.abc import Iterable, Sequence

from app.widgets.colours import ACCENT


def paragraph(text: str, style: str = "") -> str:
    """`style` is a class of widgets.css."""
    return f'<p class="lacuna-text {style}" dir="auto">{html.escape(text)}</p>'


def bar(share: float, colour: str = ACCENT) -> str:
    return f'<div class="lacuna-bar"><div style="width:{min(share, 1):.1%};background:{colour}"></div></div>'


def labelled_bar(label: str, figure: str, share: float, colour: str = ACCENT, meaning: str = "") -> str:
    words = f'<bdi>{html.escape(label)}</bdi> <span class="lacuna-tag">{html.escape(figure)}</span>'
    return f'<div title="{html.escape(meaning)}">{words}{bar(share, colour)}</div>'


def bars(labelled: Iterable[str], style: str = "") -> str:
    return f'<div class="lacuna-weights {style}">{"".join(labelled)}</div>'


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The titles are text, and the cells are HTML."""
    head = "".join(f"<th>{html.escape(title)}</th>" for title in titles)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="lacuna-table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
