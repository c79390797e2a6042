import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labeling import limits
from labeling.errors import BadInput, Refusal, TooLarge
from labeling.files.layout import guess_layout

ROWS = [["1", "Lamp flickers, then dies", "repair"], ["2", 'A 12" shade; blue', ""]]
HEADERS = [["id", "text", "label"], ["Ticket", "Message", "Team"]]


def saved(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


SAVINGS = {
    "plain": lambda text, sep: text,
    "unix line ends": lambda text, sep: text.replace("\r\n", "\n"),
    "old mac line ends": lambda text, sep: text.replace("\r\n", "\r"),
    "doubled line ends": lambda text, sep: text.replace("\r\n", "\r\r\n"),
    "no last line end": lambda text, sep: text.removesuffix("\r\n"),
    "byte order mark": lambda text, sep: "\ufeff" + text,
    "utf-16": lambda text, sep: text.encode("utf-16"),
    "utf-16 big-endian": lambda text, sep: ("\ufeff" + text).encode("utf-16-be"),
    "sep line": lambda text, sep: f"sep={sep}\n{text}",
    "title": lambda text, sep: f"Lamp shop\n{text}",
    "title with a comma": lambda text, sep: f"Lamps, May 2031\n{text}",
    "padded title": lambda text, sep: f"Lamps{sep} north{sep}\n{sep}{sep}\n{text}",
    "notes": lambda text, sep: f"# Lamps\nExported{sep}2031-05-01\n\n{text}",
    "empty rows": lambda text, sep: "\n" + text.replace("\r\n", f"\n{sep}{sep}\n  \n"),
    "empty columns at the end": lambda text, sep: text.replace("\r\n", f"{sep}{sep}\n"),
    "empty first column": lambda text, sep: "".join(sep + row for row in text.splitlines(True)),
    "spaces around names": lambda text, sep: " " + text.replace(sep, " " + sep, 1),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_reads_the_same_however_it_was_saved(read, saving):
    for header in HEADERS:
        for separator in ",;\t|":
            content = SAVINGS[saving](saved([header, *ROWS], delimiter=separator), separator)
            assert read(content) == [dict(zip(header, row, strict=True)) for row in ROWS], content


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,text,n\n007,NA, 1.50 \n", [{"id": "007", "text": "NA", "n": " 1.50 "}]),
        ("id,text\n1,'=x\n", [{"id": "1", "text": "'=x"}]),
        ('id, text\n1, "a, b"\n', [{"id": "1", "text": "a, b"}]),
        ("a,b\n1,2,\n3,4,\n", [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]),
        ("a,a,a_2\n1,2,3\n", [{"a": "1", "a_3": "2", "a_2": "3"}]),
        (",text\n0,hello\n", [{"column_1": "0", "text": "hello"}]),
        ("who,,town\nAl,x,Ulm\nBo,y,Rom\n", [["Al", "x", "Ulm"], ["Bo", "y", "Rom"]]),
        ("a;b;c\n1,5;2,5;3,5\n4,5;5,5;6,5\n", [["1,5", "2,5", "3,5"], ["4,5", "5,5", "6,5"]]),
        ("who,tags\nAl,a;b;c\nBo,d;e;f\n", [["Al", "a;b;c"], ["Bo", "d;e;f"]]),
        ('who,note\nAl,"see\n| id | n |"\n', [["Al", "see\n| id | n |"]]),
        ("0,1,2\n5,6,7\n", [{"0": "5", "1": "6", "2": "7"}]),
        ("2031,type,label\nx,text,a\n", [{"2031": "x", "type": "text", "label": "a"}]),
        ("Message,spam\nWin,spam\nCash,spam\n", [["Win", "spam"], ["Cash", "spam"]]),
        ("Message,spam\nWin,spam\nHello,\n", [["Win", "spam"], ["Hello", ""]]),
        ("Message\nDim, too\nHot, too\n", [{"Message": "Dim, too"}, {"Message": "Hot, too"}]),
        ('text\n"a, b"\nc;d\ntext\n', [["a, b"], ["c;d"], ["text"]]),
        ("Lamps\n\ntext\nDim\n", [{"text": "Dim"}]),
        ('id\ttext\n1\t"Dim" he said\n2\t"Hot"\n', [["1", '"Dim" he said'], ["2", '"Hot"']]),
        ("\ufeffa,b\n1,2\n\ufeffa,b\n3,4\n", [["1", "2"], ["3", "4"]]),
    ],
)
def test_cells_are_read_as_typed(read, content, rows):
    found = read(content)
    assert (found if isinstance(rows[0], dict) else [[*row.values()] for row in found]) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \r\n", "is empty"),
        (",,\n,,\n", "no header"),
        ("id,text\n,\n", "a header but no rows"),
        ("id,text,label\n1,Dim, too,repair\n2,Hot,repair\n", "Line 2 has 4 fields.*extra field"),
        ("Message,Team\nDim,too,repair\nHot,too,repair\n", "Line 2 has 3 fields"),
        ("id,text,label\n1,Hot,\n2,Dim, too,\n", "Line 3 has 4 fields"),
        ("id,text,\n1,Hot,\n2,Dim, too\n", "Line 3 .*extra field"),
        ('Lamps\nid,text\n1,"a\nb"\n2\n', "Line 5 has 1 field,"),
        ('id,text\n1,a\n2,"b\n3,c\n', "Line 3 opens a quote"),
        ('id,text\n1,"a\n2,"b"\n', "Line 2 has a quote"),
        ("1,Dim,repair\n2,Hot,repair\n", "Line 1 looks like an item"),
        ("The lamp is too dim\nHot\n", "Line 1 looks like an item"),
        ("ok\tThe lamp is too dim\nok\tHot\nok\tCold\n", "Line 1 looks like an item"),
        ("Nice lamp,pos\nDim,neg\nFine,pos\n", "Line 1 looks like an item"),
        ("Review\nNice lamp,pos\nDim,neg\nFine,pos\n", "Line 2 looks like an item"),
        ("id,text\n1,a\x00b\n", "Line 2: the value of 'text' holds a NUL"),
        ("id,te\x00xt\n1,a\n", "Line 1: the column name"),
        ("id,text\n1,a\n".encode("utf-16-le"), "UTF-16 without"),
        (b"PK\x03\x04\x14\x00[Content_Types].xml", "damaged or incomplete ZIP"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected Excel.*Save the table as CSV"),
        (b"\x1f\x8b\x08\x00", "gzip"),
        (b"%PDF-1.7\n", "PDF"),
        ("<!DOCTYPE html>\n<p>Sign in</p>", "web page"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


@pytest.mark.parametrize("last", ["Total,,12", "Grand total:,,$1 200.50", ",SUMME,12.0", "Sum,,"])
def test_a_totals_row_is_left_out_and_the_report_says_so(open_table, last):
    table = open_table(f"id,text,n\n1,Dim,5\n2,Hot,7\n{last}\n\n")
    assert [row.values["id"] for row in table.rows()] == ["1", "2"]
    (note,) = table.notes
    assert note.startswith("Line 4") and "totals" in note


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,Dim\n2,Total\n",
        "text,label\nDim,a\nTotal,b\n",
        "text,label\nDim,0\nHot,1\nTotal,1\n",
        "text,n\nDim,5\nTotal,5\nHot,7\n",
        "kind,n\ntotal,5\npart,1\ntotal,7\n",
        "text\nDim\nTotal\n",
        "text,label\nDim,a\nSum,\n",
        "text,label\nDim,1\nHot,2\nTotal,3\n",
        "Message,spam\nDim,0\nHot,1\nTotal,1\n",
        "id,barrels,staff\nNorth,5,3\nSouth,7,4\nTotal,9,2\n",
    ],
)
def test_an_item_that_says_total_is_kept(read, content):
    assert len(read(content)) == content.count("\n") - 1


@pytest.mark.parametrize(
    ("last", "rows", "note"),
    [
        ("Total;1.202,00;", 2, "was left out"),
        ("Total;;2", 2, "was left out"),
        ("Total;900,00;", 3, "was read as an item"),
    ],
)
def test_among_words_only_a_sum_or_a_count_makes_a_totals_row(open_table, last, rows, note):
    table = open_table(f"firm;sales;town\nNorth;1.200,50;Ulm\nSouth;1,50;Rom\n{last}\n")
    assert len([*table.rows()]) == rows
    assert note in table.notes[0]


def test_the_report_names_what_was_taken_for_titles(open_table):
    table = open_table("sep=,\nLamp shop\nMay, north\n\nid,text,n\n1,Dim,2\n")
    assert table.notes == ["Titles above the header were left out: 'Lamp shop', 'May north'."]


@pytest.mark.parametrize(
    ("first", "rows"), [(",kg,[m/s]", 2), (",,$", 2), ("0,kg,m", 3), (",NA,?", 3), (",5,m", 3)]
)
def test_a_row_of_units_is_left_out_and_the_report_says_so(open_table, first, rows):
    table = open_table(f"id,mass,speed\n{first}\n1,5,7\n2,6,8\n")
    assert (len([*table.rows()]), len(table.notes)) == (rows, 3 - rows)


def test_a_cell_may_be_as_long_as_the_limit_and_no_longer(read):
    cell = "x" * limits.CELL_CHARACTERS
    assert read(f"id,text\n1,{cell}\n")[0]["text"] == cell
    with pytest.raises(TooLarge, match="Line 2: the value of 'text' has 1,000,001 characters"):
        read(f"id,text\n1,{cell}x\n")


@pytest.mark.parametrize("limit", ["COLUMNS", "FILE_BYTES"])
def test_a_file_over_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(TooLarge, match="the limit is 2"):
        read("a,b,c\n1,2,3\n")


def test_rows_can_be_read_again_and_report_their_progress(open_table):
    table = open_table("id,text\n" + "1,some words here\n" * 5000)
    assert table.progress == 0
    progress = [table.progress for _ in table.rows()]
    assert progress == sorted(progress)
    assert 0.4 < progress[2500] < 0.6
    assert table.progress == 1
    assert [row.line for row in table.rows()] == list(range(2, 5002))


PIECES = [*',;\t"\n\r {}[]:1a\x00é', "id", "text", "label", "sep=", '""', '{"a":']


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.binary(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_file_gives_rows_or_a_refusal(open_table, content):
    with suppress(Refusal):
        table = open_table(content)
        rows = [row.values for row in table.rows()]
        assert rows
        assert all(set(row) <= set(table.columns) for row in rows)
        assert guess_layout(table.columns, rows).feature_columns


@pytest.mark.parametrize(
    ("content", "noted"),
    [
        ("Too dim\nHot\nLate\n", True),
        ("Too dim,repair\nLate,delivery\n", True),
        ("Message,Price\nLate,3.5\nHot,7\n", False),
        ("text\nHot\n", False),
    ],
)
def test_a_first_row_that_may_be_an_item_is_never_lost_in_silence(open_table, content, noted):
    assert any("not as an item" in note for note in open_table(content).notes) == noted


def test_a_first_row_with_a_measurement_is_no_header(read):
    with pytest.raises(BadInput, match="Line 1 looks like an item"):
        read("Dim,3.5\nHot,7.25\n")


@pytest.mark.parametrize("units", [",,-", "-,-,kg"])
def test_dashes_in_a_row_of_units_make_no_item_of_it(read, units):
    rows = read(f"id,text,weight\n{units}\n1,Dim,3\n2,Hot,4\n")
    assert [row["id"] for row in rows] == ["1", "2"]


def test_a_first_item_whose_values_are_all_missing_stays(read):
    assert len(read("height,weight\n-,-\n1,3\n2,4\n")) == 3
