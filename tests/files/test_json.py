import json

import pytest

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.values import check_values

ITEMS = [
    {"id": 7, "text": 'A "dim" lamp, }] \u2028 💡', "tags": ["a", {"b": None}]},
    {"id": "007", "watts": -1.5e-7, "new": False},
]
LINES = [json.dumps(item, ensure_ascii=False) for item in ITEMS]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
        "\n".join(LINES).encode("utf-16"),
        json.dumps(ITEMS),
        json.dumps(ITEMS, indent=2),
        "\n".join(json.dumps(item, indent=2) for item in ITEMS),
    ],
)
@pytest.mark.parametrize("name", ["items.JSONL", "items"])
def test_values_keep_their_types_in_every_arrangement(open_table, content, name):
    table = open_table(content, name)
    assert table.columns == ["id", "text", "tags", "watts", "new"]
    assert [row.values for row in table.rows()] == ITEMS
    assert table.progress == 1


def test_a_chunk_may_end_anywhere(open_table, monkeypatch):
    content = "[\n" + ",\n\n".join(map(json.dumps, ITEMS)) + "\n]"
    for size in range(1, len(content)):
        monkeypatch.setattr("labeling.files.json_records.CHUNK_CHARACTERS", size)
        rows = open_table(content).rows()
        assert [(row.line, row.values) for row in rows] == [(2, ITEMS[0]), (4, ITEMS[1])]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "Dim la', "is not valid JSON: a string is not closed"),
        ('{"text": "Dim"', r"is not valid JSON: .*noticed on line 3"),
        ("{'text': 'Dim'}", "is not valid JSON: .*double quotes"),
        ('["Dim"]', "must be a JSON object"),
        ('{"a": 1, "a": 2}', "the key 'a' twice"),
        ('{"a": NaN}', "NaN or infinite"),
        ('{"a": [1e999]}', "NaN or infinite"),
        (r'{"a": {"\u0000": 1}}', "NUL"),
        (r'{"a": "\ud83d"}', "broken character"),
        (r'{"\ud83d": 1}', "column name .* broken character"),
        pytest.param('{"a": ' + "9" * 5000 + "}", "too many digits", id="digits"),
        pytest.param('{"a": ' + "[" * 33 + "]" * 33 + "}", "nested more than 32", id="deep"),
        pytest.param('{"a": ' + "[" * 50_000 + "]" * 50_000 + "}", "nested more", id="deeper"),
    ],
)
def test_a_faulty_line_is_refused_with_its_number(read, line, message):
    with pytest.raises(BadInput, match=f"^Line 2.*{message}") as refusal:
        read(f'{{"text": "Hot"}}\n{line}\n{{"text": "Cold"}}\n')
    assert str(refusal.value).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "has no items"),
        ('[{"text": "Hot"},\n', "ends before its list is closed"),
        ('{"data": [{"text": "Hot"}]}', "data inside 'data'"),
    ],
)
def test_a_file_without_a_whole_list_of_items_is_refused(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


def test_an_endless_object_is_refused_before_it_fills_the_memory(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    with pytest.raises(TooLarge, match="Line 1 starts an object of more than 1,000"):
        read('{"text": "' + "x" * 200_000)


def test_a_nested_value_counts_with_its_whole_size(monkeypatch):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 20)
    with pytest.raises(TooLarge, match="Item 3: the value of 'tags'"):
        check_values({"tags": ["short"] * 5}, "Item 3")


def test_keys_that_differ_in_case_are_one_column_unless_an_object_has_both(open_table):
    table = open_table('{"text": "a", "n": 1, "N": 2}\n{"Text": "b", "N": 3}\n')
    assert table.columns == ["text", "n", "N"]
    assert [row.values for row in table.rows()][1] == {"text": "b", "N": 3}
