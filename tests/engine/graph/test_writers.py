import csv
import io
import zipfile

import polars as pl

from engine.graph.writers import as_csv, as_excel, write_parts

NAMES = ["=1+1", "{=A1}", "@sum", "007", 'say "hi"', "tab\there", "http://example.org"]
TABLE = pl.DataFrame({"name": NAMES, "score": [-1.5] * len(NAMES)})


def test_tsv_written_in_parts_keeps_every_value():
    write_parts([TABLE[:2], TABLE[2:]], file := io.BytesIO(), ".tsv")
    rows = csv.DictReader(io.StringIO(file.getvalue().decode()), delimiter="\t")
    assert [row["name"] for row in rows] == NAMES


def test_csv_disarms_formulas_but_not_numbers():
    rows = list(csv.DictReader(io.StringIO(as_csv(TABLE).decode("utf-8-sig"))))
    assert (rows[0]["name"], rows[2]["name"], rows[0]["score"]) == ("'=1+1", "'@sum", "-1.5")


def test_excel_holds_text_as_text():
    workbook = zipfile.ZipFile(io.BytesIO(as_excel(TABLE)))
    sheet = workbook.read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet and "hyperlink" not in sheet
    assert all(name in workbook.read("xl/sharedStrings.xml").decode() for name in ("=1+1", "{=A1}", "007"))
