import pytest

from labeling.errors import BadInput
from labeling.files.layout import Layout, guess_layout
from labeling.files.values import as_text, as_vector, class_key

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
        ({"__index_level_0__": [n * n for n in range(30)], "a": NUMBERS}, "table", ("a",)),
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
        ({"kind": "sound"}, "Unknown kind 'sound'"),
        ({"feature_columns": ["b"]}, "no column 'b' to use as feature"),
        ({"feature_columns": ["a"], "label_column": "a"}, "both feature and label"),
        ({"vector_column": "a"}, "for people to read besides the vector"),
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
    labels = [layout.labels_of({"Team": "x", "label_source": source}) for source in sources]
    assert labels == [["x"], [], [], ["x"]]


def test_accepted_labels_stay_out_when_the_confidence_column_was_deleted():
    cells = {name: each for name, each in EXPORT.items() if name != "confidence"}
    assert guess(cells).source_column == "label_source"


@pytest.mark.parametrize("sources", [["crowd", "rule", "rule"], ["human", "model", "rule"]])
def test_a_users_own_source_and_confidence_columns_are_data(sources):
    assert guess(EXPORT | {"label_source": sources}).ignored_columns == ()


def test_an_exports_label_column_is_found_with_all_rows_labelled_or_none():
    ours = {"label_source": ["human"] * 30, "confidence": [""] * 30}
    assert guess({"Message": SENTENCES, "Team": COLOURS} | ours).label_column == "Team"
    unlabelled = dict.fromkeys(["Team", *ours], [""] * 30)
    assert guess({"a": NUMBERS} | unlabelled).label_column == "Team"


@pytest.mark.parametrize(
    "change", [{"label_source": ["human"] * 3, "Team": [*"xyx"]}, {"Team": [*"xyx"]}]
)
def test_an_exports_labels_never_pass_for_a_feature_where_their_column_is_unclear(change):
    with pytest.raises(BadInput, match="may be in 'a', 'Team'"):
        guess(EXPORT | change)
    assert guess(EXPORT | change, label_column="team").feature_columns == ("a",)


@pytest.mark.parametrize(
    ("value", "labels"),
    [
        *[(" a ", ["a"]), (" ", []), (None, []), ("NA", ["NA"]), (0, ["0"]), (1.0, ["1"])],
        *[(False, ["false"]), ([], []), ([0], ["0"]), (["a", "a"], ["a"]), (["a", 2], ["a", "2"])],
    ],
)
def test_labels_are_trimmed_text(value, labels):
    assert guess({"text": ["x"], "label": ["y"]}).labels_of({"label": value}) == labels


@pytest.mark.parametrize("value", [[[0, 4, "a"]], {"a": 1}])
def test_spans_and_objects_are_no_labels(value):
    with pytest.raises(BadInput, match="one label"):
        guess({"text": ["x"], "label": ["y"]}).labels_of({"label": value})


@pytest.mark.parametrize(
    ("options", "kind", "features"),
    [
        ({"text_column": ["subject", "BODY"]}, "text", ("subject", "body")),
        ({"feature_columns": ["subject", "body"]}, "text", ("subject", "body")),
        ({"feature_columns": ["body", "n"]}, "table", ("body", "n")),
        ({"feature_columns": ["order"]}, "table", ("order",)),
        ({"id_column": "body", "text_column": "body"}, "text", ("body",)),
    ],
)
def test_the_owner_chooses_what_is_learned_from(options, kind, features):
    layout = guess(
        {"order": CODES, "subject": SENTENCES, "body": SENTENCES, "n": NUMBERS}, **options
    )
    assert (layout.kind, layout.feature_columns, layout.id_column) == (kind, features, None)


def test_a_column_of_vectors_is_known_by_its_name_and_content():
    assert guess({"text": ["x"], "Embedding": [[1, 2, 3]]}).vector_column == "Embedding"
    assert guess({"text": ["x"], "vector": ["mosquito"]}).vector_column is None
    assert guess({"n": [1], "v": ["1 2"]}, vector_column="v").feature_columns == ("n",)


@pytest.mark.parametrize("value", [[1, -0.5], "[1, -0.5]", "[ 1.  -5e-01\n]", "1;-0.5", "{1,-.5}"])
def test_a_vector_may_be_spelled_as_any_tool_prints_it(value):
    assert as_vector(value) == [1, -0.5]


@pytest.mark.parametrize("value", [None, "", 3, [[1]], [None], "1 nan", "[1 ... 2]", [10**400]])
def test_what_is_no_list_of_finite_numbers_is_no_vector(value):
    with pytest.raises(BadInput, match="no vector"):
        as_vector(value)


def test_values_are_spelled_as_in_json():
    values = [None, " a", True, 7, -5.2, {"é": [None]}]
    assert [*map(as_text, values)] == ["", " a", "true", "7", "-5.2", '{"é": [null]}']


def test_case_spaces_and_composition_do_not_split_a_class():
    assert class_key(" GRÖSSE\u00a0") == class_key("gro\u0308ße") != class_key("grosse")
