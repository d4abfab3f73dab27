"""Any file of tables to those tables: delimited text, Excel, Parquet, and JSON records."""

import datetime
import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from engine.errors import LacunaError
from engine.graph.readers.files import File, open_archive, unzipped
from engine.graph.readers.table import DELIMITERS, LIST_SEPARATOR, Table, parse_table

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_ENDINGS = (".tsv", ".csv", ".txt", ".tab", ".parquet", ".jsonl", *WORKBOOKS)
UPLOAD_ENDINGS = [*TABLE_ENDINGS, ".gz", ".zip"]
FAR_CELL = "A stray cell may lie far from the table. Ctrl+End finds the last one: delete it, or save the table as CSV."


def read_table(given: Path | File, delimiters: str = DELIMITERS) -> Table:
    """For where one table is wanted."""
    file = File.at(given) if isinstance(given, Path) else given
    tables = [table for member in unzipped([file]) for table in tables_in(member, delimiters).values()]
    if len(tables) != 1:
        raise LacunaError(f"{file.name} holds {len(tables)} tables or sheets. Save the one that you mean by itself.")
    return tables[0]


def tables_in(file: File, delimiters: str = DELIMITERS) -> dict[str, Table]:
    """By title: a sheet's name, or else the file's."""
    ending = file.plain.suffix
    if ending in WORKBOOKS:
        return _sheets(file)
    if ending == ".parquet":
        return {file.plain.stem: _parquet(file)}
    if ending == ".jsonl":
        records: list[Any] = [parse_json(line, file.name) if line.strip() else {} for line in file.text().split("\n")]
        return {file.plain.stem: table_of_records(records, file.name)}
    return {file.plain.stem: parse_table(file.text(), file.name, delimiters)}


def parse_json(text: str, source: str) -> Any:
    """Numbers stay as they are written."""
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise LacunaError(f"{source} is not well-formed JSON: {error}. Mend the file.") from error


def table_of_records(records: Sequence[Any], source: str) -> Table:
    """The keys are the header, in line 0."""
    if not all(isinstance(record, Mapping) for record in records):
        raise LacunaError(f"{source} is no list of JSON objects. Give each fact a subject, a predicate and an object.")
    titles = list(dict.fromkeys(key for record in records for key in record))
    rows = [titles, *([_text_of(record.get(title)) for title in titles] for record in records)]
    return Table.of(source, rows, first_line=0)


def _sheets(file: File) -> dict[str, Table]:
    """Hidden and empty sheets are passed over."""
    import python_calamine as calamine

    data = file.read()
    if zipfile.is_zipfile(io.BytesIO(data)):
        open_archive(data, file.name)  # for its limits
    try:
        book = calamine.load_workbook(io.BytesIO(data))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
        cells = {name: _cells_of(book, name, merges=file.plain.suffix != ".ods") for name in shown}
    except calamine.CalamineError as error:
        remedy = FAR_CELL if "Cell limit" in str(error) else "Save it again as .xlsx, without a password."
        raise LacunaError(f"Cannot read {file.name}: {error}. {remedy}") from error
    filled = {name: [list(map(_text_of, row)) for row in rows] for name, rows in cells.items() if rows}
    if len(filled) < 2:
        sheet, rows = next(iter(filled.items()), ("", []))
        is_telling = sheet.lower() in ("entities", "nodes", "relations")
        return {sheet.lower() if is_telling else file.plain.stem: Table.of(file.name, rows)}
    return {name.lower(): Table.of(f"{file.name}, sheet {name}", rows) for name, rows in filled.items()}


def _cells_of(book: Any, name: str, merges: bool) -> list[list[Any]]:
    """A cell that is merged over several rows holds for each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in (row for row in rows[top + 1 : bottom + 1] if column < len(row)):
            row[column] = rows[top][column]
    return rows


def _text_of(value: Any) -> str:
    """As a spreadsheet shows it: 1990 and not 1990.0, and a date without its midnight."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return LIST_SEPARATOR.join(map(_text_of, value))
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value).replace("e+", "e")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)


def _parquet(file: File) -> Table:
    """The column names are the header, in line 0. pandas stores whole numbers as floats if one is missing."""
    try:
        frame = pl.read_parquet(io.BytesIO(file.read())).select(pl.exclude(r"^__index_level_\d+__$"))
        frame = frame.drop(pl.selectors.binary())
        frame = frame.with_columns(
            pl.selectors.float().fill_nan(None).cast(pl.String).str.strip_suffix(".0"),
            pl.selectors.list().cast(pl.List(pl.String)).list.join(LIST_SEPARATOR),
            pl.selectors.struct().struct.json_encode(),
        )
        cells = frame.select(cells=pl.concat_list(pl.all().cast(pl.String).fill_null("")))["cells"]
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise LacunaError(f"Cannot read {file.name} as a Parquet table of text and numbers: {cause}") from error
    has_titles = not all(title.removeprefix("column_").isdecimal() for title in frame.columns)
    return Table.of(
        file.name, pl.concat([pl.Series("cells", [frame.columns]), cells]).slice(1 - has_titles), 1 - has_titles
    )
