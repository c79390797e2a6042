"""Workbooks, Parquet, plain text and what they are packed in."""

import gzip
import io
import json
import random
import zipfile
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from labeling import limits
from labeling.errors import BadInput, Refusal, TooLarge
from labeling.files.writers import FORMATS
from tests.files.samples import image, npz, zipped


def workbook(top=0, left=0, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(top + number, left, row)
    return file.getvalue()


def as_parquet(**columns):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def written(name, columns, rows):
    return b"".join(FORMATS[name].write(columns, rows))


@pytest.mark.parametrize(("top", "left"), [(0, 0), (2, 1)])
def test_a_sheet_keeps_its_cells_types_under_titles_and_above_totals(open_table, top, left):
    rows = [
        ["Lamp shop"],
        [],
        ["id", "text", "watts", "sold", "new"],
        ["007", "Dim", 7, date(2031, 5, 1), True],
        [],
        [7, "NA", 0.1, datetime(2031, 5, 1, 9, 30)],
        ["Total", "", 7.1],
    ]
    table = open_table(workbook(top, left, Lamps=rows), "anything")
    assert [(row.line - top, *row.values.values()) for row in table.rows()] == [
        (4, "007", "Dim", 7, "2031-05-01", True),
        (6, 7, "NA", 0.1, "2031-05-01 09:30:00", ""),
    ]


def test_the_largest_sheet_is_read_unless_another_is_named(open_table, read):
    content = workbook(Cover=[["Lamps"]], May=[["text"], ["Dim"]], June=[["text"], ["Hot"]])
    assert read(content) == [{"text": "Dim"}]
    assert open_table(content).notes == ["Only the sheet 'May' was read, not 'Cover', 'June'."]
    assert read(content, sheet="june") == [{"text": "Hot"}]
    with pytest.raises(BadInput, match="no sheet 'July'"):
        read(content, sheet="July")


@pytest.mark.parametrize(
    ("cell", "value", "notes"),
    [
        ('<c r="B2" t="str"><f>A2</f><v>Dim</v></c>', "Dim", 0),
        ('<c r="B2" t="str"><f>""</f><v></v></c>', "", 0),
        ('<c r="B2" t="e"><f>NA()</f><v>#N/A</v></c>', "", 1),
        ('<c r="B2"><f>A2</f><v /></c>', "", 1),
    ],
)
def test_a_formula_gives_its_result_or_the_report_says_it_has_none(open_table, cell, value, notes):
    with zipfile.ZipFile(io.BytesIO(workbook(A=[["text", "n"], ["Dim", 7]]))) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    old = '<c r="B2"><v>7</v></c>'
    table = open_table(zipped({name: part.replace(old, cell) for name, part in parts.items()}))
    assert ([row.values["n"] for row in table.rows()], len(table.notes)) == ([value], notes)


def test_a_cell_beside_the_named_columns_is_refused(read):
    with pytest.raises(BadInput, match="Row 3 has 'note' to the right"):
        read(workbook(A=[["id", "text"], [1, "Dim"], [2, "Hot", "note"]]))


def test_a_stray_cell_far_out_is_refused_before_the_sheet_is_loaded(read):
    with pytest.raises(TooLarge, match="reaches to XFD1048576"):
        read(workbook(A={0: ["text"], 1: ["Dim"], 1_048_575: [None] * 16_383 + ["x"]}))


def test_a_text_too_long_for_excel_is_refused_and_never_cut():
    with pytest.raises(TooLarge, match="Row 2 has a text of 32,768 characters"):
        next(FORMATS["xlsx"].write(["text"], [["x" * 32_768]]))


def test_parquet_values_become_json_values(read):
    content = as_parquet(
        id=[2**62],
        small=pa.array([0.1], pa.float32()),
        missing=[float("nan")],
        price=[Decimal("1.50")],
        day=[date(2031, 5, 1)],
        at=pa.array([datetime(2031, 5, 1, 9, 30)], pa.timestamp("ns")),
        kind=pa.array(["a"]).dictionary_encode(),
        more=[{"tags": ["x"]}],
    )
    values = [2**62, 0.1, None, "1.50", "2031-05-01", "2031-05-01 09:30:00", "a", {"tags": ["x"]}]
    assert [*read(content)[0].values()] == values


def test_hugging_faces_class_numbers_are_their_names_and_minus_one_is_no_label(read):
    features = {"label": {"names": ["dim", "hot"], "_type": "ClassLabel"}, "n": {"dtype": "int64"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    file = io.BytesIO()
    parquet.write_table(pa.table({"n": [0, -1], "label": [1, -1]}, metadata=metadata), file)
    assert read(file.getvalue()) == [{"n": 0, "label": "hot"}, {"n": -1, "label": None}]


def test_binary_data_in_parquet_is_refused_with_its_column(read):
    with pytest.raises(BadInput, match="'photo' holds binary data"):
        read(as_parquet(photo=[{"bytes": b"\xff"}]))


def test_a_parquet_column_has_the_type_that_all_its_values_allow(read, monkeypatch):
    monkeypatch.setattr("labeling.files.parquet_export.batch_rows", lambda columns: 2)
    columns = ["n", "x", "mixed", "flag", "vector", "confidence"]
    rows = [[1, 2, 1, True, [0.5], None], [None, 2.5, "a", None, None, None]]
    content = written("parquet", columns, rows)
    kinds = [str(kind).partition("<")[0] for kind in parquet.read_schema(io.BytesIO(content)).types]
    assert kinds == ["int64", "double", "string", "bool", "list", "double"]
    rows[0][2] = "1"
    assert repr([[*row.values()] for row in read(content)]) == repr(rows)


@pytest.mark.parametrize(
    "lines",
    [
        ["Dim, too", "Hot, too", "Cold, too"],
        ['"Dim" he said', " 007 ", "label"],
        ["Lamps", "id", "a;b"],
        ["The lamp is much too dim,really", "a,b", "c,d"],
    ],
)
def test_plain_text_has_one_item_a_line_from_the_first(read, lines):
    content = "\r\n\r\n".join(lines)
    assert read(content, "notes.TXT") == [{"text": line} for line in lines]


@pytest.mark.parametrize("separator", "\t;,")
def test_a_table_saved_as_txt_is_still_a_table(read, separator):
    content = "Ticket,Message\n1,Dim\n2,Hot\n".replace(",", separator)
    assert read(content, "table.txt")[1] == {"Ticket": "2", "Message": "Hot"}


@pytest.mark.parametrize("name", [*FORMATS, "txt"])
def test_every_format_may_come_in_gzip_or_alone_in_a_zip(read, name):
    content = b"Dim\n" if name == "txt" else written(name, ["text"], [["Dim"]])
    assert read(gzip.compress(content), f"a.{name}.GZ") == [{"text": "Dim"}]
    assert read(zipped({f"in/a.{name}": content, ".DS_Store": "x"})) == [{"text": "Dim"}]


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.csv": content})])
def test_a_file_that_unpacks_beyond_the_limit_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 5000)
    with pytest.raises(TooLarge, match="unpacks to more than the limit of 5,000"):
        read(pack(b"text\n" + b"a\n" * 5000))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"text\nDim\n")[:-6], "could not be unpacked"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))), "inside other archives"),
        (zipped({"a.csv": "text\nx", "b.csv": "text\ny"}), "Import tables one at a time"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "but not xlsx"),
        (zipped({}), "holds no images"),
        (b"PAR1\x15 and so on", "damaged Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_unpacked_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "zip", "npz", "gz"])
def test_a_damaged_file_gives_rows_or_a_refusal(open_table, kind):
    rows, rng = [["Dim", 1.5], ["Hot", 2]], random.Random(0)
    whole = {
        "zip": lambda: zipped({"a/1.png": image(), "b/2.jpg": image(kind="JPEG")}),
        "npz": lambda: npz(images=np.zeros((2, 3, 3), np.uint8), labels=[0, 1]),
        "gz": lambda: gzip.compress(written("csv", ["text", "n"], rows), mtime=0),
    }.get(kind, lambda: written(kind, ["text", "n"], rows))()
    refused = 60
    for _ in range(60):
        content = bytearray(whole)
        content[rng.randrange(len(content))] = rng.randrange(256)
        with suppress(Refusal):
            for row in open_table(bytes(content)).rows():
                assert row.values and (not row.picture or row.picture().content)
            refused -= 1
    assert refused
