"""Tables as files."""

import io
from collections.abc import Callable, Iterable
from typing import IO

import polars as pl

from engine.errors import LacunaError
from engine.graph.catalog import Catalog

EXCEL_MOST_ROWS = 1_048_575


def entity_table(entities: Catalog) -> pl.DataFrame:
    """As `lacuna import --entities` reads it. Further values of an attribute stand in further rows of the id."""
    attributes = entities.table.select("id", "attributes").explode("attributes").unnest("attributes").drop_nulls()
    plain = entities.table.drop("attributes").with_columns(pl.col("aliases", "types").list.join("|"))
    if attributes.is_empty():
        return plain
    key = pl.col("key")
    attributes = attributes.with_columns(pl.when(key.is_in(plain.columns)).then(key + " (attribute)").otherwise(key))
    wide = attributes.with_columns(row=pl.int_range(pl.len()).over("id", "key"))
    wide = wide.select(pl.struct("id", "row").alias("id"), "key", "value").pivot("key", index="id")
    wide = wide.with_columns(pl.col("id").struct["id"])
    return plain.join(wide, on="id", how="left", maintain_order="left_right")


def as_tsv(table: pl.DataFrame, with_header: bool = True) -> bytes:
    """For programs: every value exactly as it is."""
    return _blanks_as_nulls(table).write_csv(separator="\t", include_header=with_header).encode()


def as_csv(table: pl.DataFrame) -> bytes:
    """For spreadsheets: an apostrophe goes before any text that they would run as a formula."""
    guarded = table.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1"))
    return _blanks_as_nulls(guarded).write_csv(include_bom=True).encode()


def as_excel(table: pl.DataFrame) -> bytes:
    import xlsxwriter

    if table.height > EXCEL_MOST_ROWS:
        raise LacunaError(f"Excel holds {EXCEL_MOST_ROWS:,} rows and this table has {table.height:,}. Use TSV.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # never a formula or link
        sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(table.iter_rows(), start=1):
            sheet.write_row(number, 0, row)
        sheet.freeze_panes(1, 0)
    return file.getvalue()


FORMATS: dict[str, Callable[[pl.DataFrame], bytes]] = {".tsv": as_tsv, ".csv": as_csv, ".xlsx": as_excel}


def write_parts(parts: Iterable[pl.DataFrame], file: IO[bytes], ending: str) -> None:
    """One table in the format of a file's ending. TSV, the default, is written as the parts come."""
    if ending in (".csv", ".xlsx"):
        file.write(FORMATS[ending](pl.concat(parts)))
        return
    for number, part in enumerate(parts):
        file.write(as_tsv(part, with_header=number == 0))


def _blanks_as_nulls(table: pl.DataFrame) -> pl.DataFrame:
    """polars would write an empty string as a pair of quotation marks."""
    return table.with_columns(pl.col(pl.String).replace("", None))
