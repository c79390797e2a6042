import csv
import io
import json
from itertools import repeat

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from labeling.files.writers import FORMATS, export_header

OURS = ["label_source", "confidence"]


def written(name, columns, rows):
    return b"".join(FORMATS[name].write(columns, rows)).decode()


def csv_cells(columns, rows):
    return list(csv.reader(io.StringIO(written("csv", columns, rows), newline="")))


@pytest.mark.parametrize(
    "cell", ["=1+1", "+A1", "-1-1", "-5 degrees", "@SUM(A1)", "\tx", "\rx", " \n=1", "\uff1d1"]
)
def test_no_cell_or_header_runs_as_a_formula(cell):
    assert csv_cells([cell], [[cell]]) == [["'" + cell]] * 2


@pytest.mark.parametrize("cell", ["-5.2", "+49", "-1.200,5", "-1e-05", "-3%", "-", "'tis", "a=b"])
def test_numbers_and_plain_text_stay_unchanged(cell):
    assert csv_cells(["a"], [[cell]]) == [["a"], [cell]]


def test_exports_are_readable_utf8():
    columns, rows = ["text", "n", "label"], [["灯\u2028é", -5.2, None]]
    assert written("csv", columns, rows) == "text,n,label\r\n灯\u2028é,-5.2,\r\n"
    assert written("jsonl", columns, rows) == '{"text": "灯\\u2028é", "n": -5.2, "label": null}\n'


@pytest.mark.parametrize("name", ["csv", "jsonl", "json"])
def test_exports_stream_in_chunks(name):
    chunks = FORMATS[name].write(["text"], repeat(["some words"]))
    assert all(10_000 < len(next(chunks)) < 100_000 for _ in range(3))


def test_chunks_join_up_to_every_row():
    rows = [[f"row {n}"] for n in range(9000)]
    assert csv_cells(["a"], rows)[1:] == rows
    assert [
        [*json.loads(line).values()] for line in written("jsonl", ["a"], rows).splitlines()
    ] == rows


TEXTS = st.text("'=+-@\t\r\n \",;|1.ea\ufeff") | st.text(
    st.characters(codec="utf-8", min_codepoint=1)
)


@pytest.mark.parametrize("name", FORMATS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from(["text", "=a", "'=a", "a;b", "7"]),
    st.lists(st.tuples(TEXTS, TEXTS), min_size=1),
)
@example("a;b", [("text;a", "b;"), ("c", ";=;")])
@example(
    "text",
    [("<r><t>\r_x0041_&</t></r>", "_x0041_ _x005F_"), (" \r\n\x01 ", "\uffff"), ("#N/A", "{=A1}")],
)
def test_an_export_reads_back_as_the_same_texts(read, name, column, texts):
    header = export_header([column], None)
    rows = [[text, label, "human", ""] for text, label in texts]
    found = read(b"".join(FORMATS[name].write(header, rows)), f"export.{name}")
    assert found == [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("columns", "label_column", "header"),
    [
        (["id", "text"], None, ["id", "text", "label"]),
        (["Label", "text"], "Label", ["Label", "text"]),
        (["label", "text"], None, ["label_original", "text", "label"]),
        (["team", "label"], "team", ["team", "label_original"]),
        (["Confidence", "label"], "label", ["Confidence_original", "label"]),
        (["label", "label_original"], None, ["label_original_2", "label_original", "label"]),
    ],
)
def test_the_header_keeps_the_users_columns_apart_from_ours(columns, label_column, header):
    assert export_header(columns, label_column) == [*header, *OURS]
