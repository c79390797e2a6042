"""Rows that describe a table's columns and are no items: its units, and its totals."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from labeling.files.names import ID, LABEL, TEXT, find_column
from sslcore.features.columns import infer_column, is_missing

CHUNK_ROWS = 10_000

_TOTAL = re.compile(
    r"(grand |sub-?)?totals?|total (g[ée]n[ée]ral|geral)|totale|totaal|sum|suma|summa|somme|"
    r"(gesamt)?summe|gesamt(ergebnis)?|итого|всего|合計|合计|总计|합계",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"(\w{1,3}\W+)?\W*\d[\W\d]*\w{0,3}|-")
_NUMBER = re.compile(r"\s*[-+]?\d[\d., ]*")
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|[^\d\s]{1,5}")

Cells = dict[str, str]


def filled_in(row: Cells) -> Cells:
    return {name: cell.strip() for name, cell in row.items() if cell.strip()}


def are_units(first: Cells, below: Iterator[Cells]) -> bool:
    """Nothing but signs such as "kg" or "[m/s]", each of them above numbers, and dashes."""
    signs = {name: sign for name, sign in filled_in(first).items() if sign != "-"}
    if any(find_column([*signs], name) for name in (ID, TEXT, LABEL)):
        return False
    if not signs:  # Dashes alone may be an item's missing values, unless it lacks its id too.
        return (name := find_column([*first], ID)) is not None and not first[name].strip()
    if not all(_UNIT.fullmatch(sign) and not is_missing(sign) for sign in signs.values()):
        return False
    rows = list(islice(below, 5))
    return len(rows) > 1 and all(_NUMBER.fullmatch(row[name]) for row in rows for name in signs)


def says_total(filled: Cells) -> bool:
    """A word such as "Total", and then only amounts. An item may look like that too."""
    word, *amounts = [*filled.values()] or [""]
    return bool(_TOTAL.fullmatch(word.rstrip(": "))) and all(
        len(cell) < 40 and _AMOUNT.fullmatch(cell) for cell in amounts
    )


def are_totals(filled: Cells, above: Iterator[Cells]) -> bool:
    """Whether the word stands where no item's could, or an amount sums up the rows above."""
    chunk = list(islice(above, CHUNK_ROWS))
    columns = {name: infer_column([row[name] for row in chunk]) for name in filled}
    first, *others = filled
    if columns[first].kind in ("number", "date") or (not others and find_column([first], ID)):
        return True
    label = find_column(others, LABEL)
    summed = [name for name in others if name != label and columns[name].kind == "number"]
    count, sums, terms = 0, np.zeros(len(summed)), np.zeros(len(summed))
    while chunk:
        for place, name in enumerate(summed):
            numbers = np.nan_to_num(columns[name].numbers([row[name] for row in chunk]))
            sums[place] += numbers.sum()
            terms[place] += np.count_nonzero(numbers)
        count, chunk = count + len(chunk), list(islice(above, CHUNK_ROWS))
    stated = np.array([columns[name].numbers([filled[name]])[0] for name in summed])
    counts = [filled[name] for name in others if columns[name].kind != "number"]
    # The cells may have been rounded for display, each on its own.
    return bool((np.isclose(stated, sums, rtol=1e-3) & (terms > 1)).any()) or str(count) in counts
