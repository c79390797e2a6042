import pickle
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sslcore.features.columns import infer_column, is_missing

NAN = float("nan")


def days(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


@pytest.mark.parametrize("cell", ["", "  ", "NA", "n/a", " ?", "null", "NaN", "#N/A", "-"])
def test_usual_spellings_of_no_value_are_missing(cell):
    assert is_missing(cell)


@pytest.mark.parametrize("cell", ["0", "no", "false", "Nathan"])
def test_values_are_not_missing(cell):
    assert not is_missing(cell)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "-2.5", " 3e2 ", "?"], [1, -2.5, 300, NAN]),
        (["1,5", "2,25", "", "1.200,5"], [1.5, 2.25, NAN, 1200.5]),
        (["1.200", "3,5"], [1200, 3.5]),
        (["1.200", "3.5"], [1.2, 3.5]),
        (["1,200", "950", "12,34,567"], [1200, 950, 1234567]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["$1,200.50", "($3.00)", "-$4", "US$ 5", "6-"], [1200.5, -3, -4, 5, -6]),
        (["1\u00a0200,5 €", "\u22123,5 EUR"], [1200.5, -3.5]),
        (["1'200.5", "CHF 3"], [1200.5, 3]),
        (["1,5 kg", "12kg", ""], [1.5, 12, NAN]),
        (["\uff11\uff0e\uff15", "2.5"], [1.5, 2.5]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["1", "2", "unknown", "4", "inf"] + ["5"] * 5, [1, 2, NAN, 4, NAN] + [5] * 5),
    ],
)
def test_numbers_are_read_in_their_columns_spelling(cells, numbers):
    column = infer_column(cells)
    assert column.kind == "number"
    np.testing.assert_array_equal(column.numbers(cells), numbers)


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-02-01", "2026-02-15"],
        ["2026/2/1", "2026/2/15"],
        ["01.02.2026", "15.02.2026"],
        ["01/02/2026", "15/02/2026"],
        ["02/01/2026", "02/15/2026"],
        ["2/1/26", "2/15/26"],
        ["1-Feb-26", "15-Feb-26"],
        ["Feb 1, 2026", "Sunday, February 15th, 2026"],
        ["1. Februar 2026", "15 févr. 2026"],
        ["2026-02-01T00:00:00Z", "2026-02-14T20:30:00.000-03:30"],
        ["2/1/2026 12:00 AM", "2026-02-15"],
    ],
)
def test_dates_become_days_in_any_spelling(cells):
    column = infer_column(cells)
    assert column.kind == "date"
    assert column.numbers(cells).tolist() == [days(2026, 2, 1), days(2026, 2, 15)]


def test_later_cells_are_read_in_the_spelling_that_was_inferred():
    column = pickle.loads(pickle.dumps(infer_column(["31/01/2026"])))
    np.testing.assert_array_equal(
        column.numbers(["01/02/2026 18:00", "02/15/2026", "soon"]),
        [days(2026, 2, 1) + 0.75, NAN, NAN],
    )


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("category", ["red", "", "blue", "red"]),
        ("category", ["", "NA"]),
        ("category", ["1", "2", "many", "few"] * 10),
        ("category", ["1st", "2nd", "3rd", "3rd"] * 10),
        ("category", ["1_2", "3_4"] * 10),
        ("category", ["Married, spouse is absent", "Has never been married"] * 30),
        ("text", ["Parcel is late", "Charged twice again", "Invoice is wrong"]),
        ("text", ["荷物が届きません", "二重に請求されました"]),
        ("id", [str(1000 + n) for n in range(50)]),
        ("id", [f"{n * n:06}" for n in range(50)]),
        ("id", [f"ORD-{n * n:x}" for n in range(50)]),
        ("number", [str(n * n) for n in range(50)]),
        ("number", [str(n % 30) for n in range(50)]),
        ("number", [""] * 20_000 + ["1.5", "2"]),
    ],
)
def test_the_kind_follows_the_content(kind, cells):
    assert infer_column(cells).kind == kind


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_formatted_amounts_read_back(cents, marks):
    cells = [f"{cent / 100:,.2f} €".translate(str.maketrans(",.", marks)) for cent in cents]
    assert infer_column(cells).numbers(cells).tolist() == [cent / 100 for cent in cents]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text() | st.text("0123456789.,-/: e²٣")))
def test_any_cells_give_one_finite_number_or_nan_each(cells):
    numbers = infer_column(cells).numbers(cells)
    assert numbers.shape == (len(cells),)
    assert not np.isinf(numbers).any()


def test_a_mostly_empty_column_of_amounts_is_not_taken_to_count_a_long_tables_rows():
    amounts = np.random.default_rng(0).choice(100_000, 300, replace=False)
    assert infer_column([""] * 30_000 + list(map(str, amounts)), rows=10**6).kind == "number"
    assert infer_column(list(map(str, amounts)), rows=100_000).kind == "id"
