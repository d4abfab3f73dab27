"""Buttons for files that are made only when they are asked for, and the menu of them that goes with every table."""

import logging
import threading
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import streamlit as st
from streamlit import runtime

from engine.graph.writers import FORMATS

LABELS = {".xlsx": "Excel", ".csv": "CSV, for spreadsheets", ".tsv": "TSV, for programs"}
HELD_SECONDS = 60

# `_held` works outside any visitor's session, of which this logger would warn.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True


def download_menu(name: str, table: Callable[[], pl.DataFrame], label: str = "Download") -> None:
    with st.popover(label, icon=":material/download:", type="tertiary", key=f"download:{name}"):
        for ending, text in LABELS.items():
            file_button(text, name + ending, partial(lambda write: write(table()), FORMATS[ending]), icon=None)


def file_button(label: str, name: str, content: Callable[[], bytes], **look: Any) -> None:
    # Streamlit tells large files apart by their type and a sample of their bytes, so each gets a type of its own.
    mime = f"application/octet-stream; version={uuid.uuid4().hex}"
    st.download_button(
        label, lambda: _held(content(), name, mime), name, mime, key=f"file:{label}:{name}", on_click="ignore",
        type="tertiary", **{"icon": ":material/download:", **look},
    )  # fmt: skip


def _held(content: bytes, name: str, mime: str) -> bytes:
    """Unless it is held, Streamlit drops a file once two pages or progress bars have been drawn, fetched or not."""
    files, slot = runtime.get_instance().media_file_mgr, uuid.uuid4().hex
    files.add(content, mime, slot, name, is_for_static_download=True)
    release = threading.Timer(HELD_SECONDS, files.add, [b"", mime, slot])
    release.daemon = True
    release.start()
    return content
