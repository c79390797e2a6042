import pytest

from labeling.errors import BadInput
from labeling.files.layout import Layout, guess_layout
from labeling.files.values import as_text, class_key

SENTENCES = [f"The lamp in room {n} is too dim" for n in range(30)]
NUMBERS = [str(n % 7 / 2) for n in range(30)]
COLOURS = ["red", "green", "blue"] * 10
CODES = [f"L-{n * n:05}" for n in range(30)]


def guess(cells, **options):
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    return guess_layout([*cells], rows, **options)


def test_usual_names_need_no_option_in_any_case():
    layout = guess({"ID": CODES, "Text": COLOURS, "zip": NUMBERS, "LABEL": COLOURS})
    assert layout == Layout("text", "ID", "LABEL", None, ("Text",), ())


@pytest.mark.parametrize(
    ("cells", "kind", "features"),
    [
        ({"team": COLOURS, "Message": SENTENCES, "stars": NUMBERS}, "text", ("Message",)),
        ({"Message": ["Too dim", "It is hot"], "team": ["a", "b"]}, "text", ("Message",)),
        ({"word": COLOURS, "label": COLOURS}, "text", ("word",)),
        ({"a": NUMBERS, "b": NUMBERS, "c": NUMBERS, "d": SENTENCES}, "table", tuple("abcd")),
        ({"a": COLOURS, "b": COLOURS}, "table", ("a", "b")),
        ({"a": NUMBERS, "label": COLOURS}, "table", ("a",)),
        ({"order": CODES, "shop_id": COLOURS, "a": NUMBERS}, "table", ("shop_id", "a")),
        ({"orderId": list(range(20)), "paid": [1.5, 2] * 10}, "table", ("paid",)),
        ({"storeId": [17, 4], "paid": [1.5, 2]}, "table", ("storeId", "paid")),
    ],
)
def test_kind_and_features_follow_the_content(cells, kind, features):
    layout = guess(cells)
    assert (layout.kind, layout.feature_columns) == (kind, features)


def test_options_name_columns_in_any_case():
    cells = {"Ref": CODES, "Body": SENTENCES, "Team": COLOURS, "text": COLOURS}
    layout = guess(cells, id_column="ref", text_column="BODY", label_column=" team")
    assert layout == Layout("text", "Ref", "Team", None, ("Body",), ())


def test_an_empty_option_means_no_such_column():
    cells = {"id": CODES, "text": SENTENCES, "label": COLOURS}
    layout = guess(cells, id_column="", text_column="", label_column="")
    assert layout == Layout("table", None, None, None, ("text",), ())


def test_a_given_kind_overrides_the_guess():
    assert guess({"text": SENTENCES, "a": NUMBERS}, kind="table").feature_columns == ("text", "a")
    cells = {"a": NUMBERS, "b": NUMBERS, "c": NUMBERS, "note": SENTENCES}
    assert guess(cells, kind="text").feature_columns == ("note",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_column": "team"}, "no column 'team' to use as label. The columns are 'id', 'a'"),
        ({"label_column": "a", "text_column": "A"}, "both text and label"),
        ({"label_column": "a"}, "no column to learn from"),
        ({"kind": "text", "text_column": ""}, "needs a text column"),
        ({"kind": "image"}, "not 'image'"),
    ],
)
def test_options_that_cannot_hold_are_refused(options, message):
    with pytest.raises(BadInput, match=message):
        guess({"id": CODES, "a": COLOURS}, **options)


EXPORT = {
    "a": ["1", "2", "3"],
    "Team": ["x", "y", ""],
    "label_source": ["human", "accepted", ""],
    "confidence": ["", "0.9", ""],
}


def test_an_export_gives_back_its_human_labels_only():
    layout = guess(EXPORT)
    assert layout == Layout(
        "table", None, "Team", "label_source", ("a",), ("label_source", "confidence")
    )
    sources = ["human", "accepted", " Accepted", ""]
    labels = [layout.label_of({"Team": "x", "label_source": source}) for source in sources]
    assert labels == ["x", None, None, "x"]


def test_accepted_labels_stay_out_when_the_confidence_column_was_deleted():
    cells = {name: each for name, each in EXPORT.items() if name != "confidence"}
    assert guess(cells).source_column == "label_source"


def test_a_users_own_source_and_confidence_columns_are_data():
    layout = guess(EXPORT | {"label_source": ["crowd", "rule", "rule"]})
    assert layout.ignored_columns == ()


@pytest.mark.parametrize(
    ("value", "label"),
    [(" a ", "a"), (" ", None), (None, None), ("NA", "NA"), (0, "0"), (1.0, "1"), (False, "false")],
)
def test_labels_are_trimmed_text(value, label):
    assert guess({"text": ["x"], "label": ["y"]}).label_of({"label": value}) == label


@pytest.mark.parametrize("value", [["a", "b"], {"a": 1}])
def test_a_list_or_object_is_no_label(value):
    with pytest.raises(BadInput, match="one label"):
        guess({"text": ["x"], "label": ["y"]}).label_of({"label": value})


def test_values_are_spelled_as_in_json():
    values = [None, " a", True, 7, -5.2, {"é": [None]}]
    assert [*map(as_text, values)] == ["", " a", "true", "7", "-5.2", '{"é": [null]}']


def test_case_spaces_and_composition_do_not_split_a_class():
    assert class_key(" GRÖSSE\u00a0") == class_key("gro\u0308ße") != class_key("grosse")
