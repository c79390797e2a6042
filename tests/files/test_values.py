import csv
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from labeling.errors import BadInput
from labeling.files.formulas import guard, unguard
from labeling.files.values import as_text, check_values, joined_cells
from labeling.files.writers import csv_rows

NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.none()
TEXTS = st.text("'=+-@1.,e%\" \t\r\nanul", max_size=6)
CELLS = NUMBERS | TEXTS | st.booleans() | st.lists(NUMBERS, max_size=2)
quickly = settings(max_examples=150, derandomize=True, deadline=None)


@quickly
@given(st.lists(NUMBERS, max_size=3) | st.lists(CELLS, max_size=4))
@example([0.0001, -0.0, 9999999999999998.0, 2**70, None])
@example([0.00009999])
@example([1e16])
def test_a_whole_row_is_spelled_as_its_cells_are(cells):
    assert joined_cells(cells) == "\0".join(map(as_text, cells))


@quickly
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_a_whole_row_is_guarded_and_quoted_as_its_cells_are(cells):
    guarded, expected = list(map(guard, cells)), io.StringIO()
    csv.writer(expected).writerow(guarded)
    assert b"".join(csv_rows([cells])).decode() == expected.getvalue()
    assert list(map(unguard, guarded)) == cells


@pytest.mark.parametrize("bad", [float("nan"), [float("inf")], "\0", {"\ud800": 1}])
@pytest.mark.parametrize("beside", [1, None, "null", "\\u0000"])
def test_no_other_cell_hides_one_that_cannot_be_stored(bad, beside):
    check_values({"a": beside}, "Line 1")
    with pytest.raises(BadInput, match="the value of 'b'"):
        check_values({"a": beside, "b": bad}, "Line 1")
