"""Which of a file's columns are the id, the label and the features."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

from labeling.errors import BadInput
from labeling.files import names
from labeling.files.names import ACCEPTED, CONFIDENCE, HUMAN, ID, LABEL, SOURCE, TEXT, find_column
from labeling.files.values import as_label, as_text, as_vector, class_key, listed, quoted
from sslcore.features.columns import count_words, infer_column

# Beside this many numbers, or this many other columns, free text is one feature among several.
MANY_NUMBERS = 3
MANY_COLUMNS = 6
# In fewer rows, a column such as `store_id` may be all different by chance.
MIN_IDS = 20
# The rows that a guess rests on: fewer where they are wide.
SAMPLE_ROWS, FEWEST_SAMPLE_ROWS, SAMPLE_CELLS = 1_000, 100, 200_000

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)|^index|^unnamed: 0|^column_1|^__index_level_\d__)$|[a-z]I[dD]$"
)
_DECIMALS = re.compile(r"(?=[^.]*\.)(?:(?:-?[0-9]++(?:\.[0-9]++)?(?:e-?[0-9]++)?)?(?:\0|\Z))++")

Cells = dict[str, list[str]]


@dataclass(frozen=True)
class Layout:
    kind: str
    id_column: str | None
    label_column: str | None
    source_column: str | None
    feature_columns: tuple[str, ...]
    ignored_columns: tuple[str, ...]
    vector_column: str | None = None

    def labels_of(self, values: dict[str, Any]) -> list[str]:
        """The row's human labels, without repeats. An accepted label in an export is none."""
        if self.label_column is None or (cell := values.get(self.label_column)) in (None, ""):
            return []
        if self.source_column and class_key(as_text(values.get(self.source_column))) == ACCEPTED:
            return []
        if isinstance(cell, str):
            return [cell.strip()] if cell.strip() else []
        parts = cell if isinstance(cell, list) else [cell]
        if any(isinstance(part, list | dict) for part in parts):
            raise BadInput(
                f"The label {quoted(as_text(cell))} is not a class. "
                "An item has one label: a text or a number."
            )
        return list({class_key(name): name for name in map(as_label, parts) if name}.values())


def sample_rows(columns: Sequence[str]) -> int:
    return min(max(SAMPLE_CELLS // max(len(columns), 1), FEWEST_SAMPLE_ROWS), SAMPLE_ROWS)


def guess_layout(
    columns: Sequence[str],
    sample: list[dict[str, Any]],
    *,
    kind: str | None = None,
    id_column: str | None = None,
    text_column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    feature_columns: Sequence[str] | None = None,
    vector_column: str | None = None,
) -> Layout:
    """Complete the options from the file. An option of None is guessed; "" means no such column.

    `text_column` may be several. In a text data set, `feature_columns` are text columns too.
    """
    if kind and kind not in ("text", "table", "image"):
        raise BadInput(f"Unknown kind {quoted(kind)}. Choose from: text, table, image.")
    texts = [text_column] if isinstance(text_column, str) else [*(text_column or ())]
    chosen = [name for name in [*texts, *(feature_columns or ())] if name]
    cells = {column: [as_text(row.get(column)) for row in sample] for column in columns}
    ignored = _export_columns(cells)
    sources = cells[ignored[0]] if ignored else []
    cells = {column: cells[column] for column in columns if column not in ignored}
    id_name, text, label = _named_columns(
        [*cells], id_column, next(iter(texts), None), label_column
    )
    if sources and label is None and label_column is None:
        label = _filled_in_place(cells, sources, taken=[id_name, text, *chosen])
    vector = _vector_column(cells, vector_column, taken=[id_name, label, *chosen])
    chosen = _chosen_features([*cells], chosen, label)
    # Labels that the user chose not to import must not return as a feature.
    unwanted = (id_name, label or find_column(columns, LABEL), vector)
    cells = {name: each for name, each in cells.items() if name not in unwanted or name in chosen}

    if kind == "image":
        if chosen:
            raise BadInput("An image data set learns from its images, not from columns.")
        features: list[str] = []
    elif texts == [""] and kind == "text" and not chosen:
        raise BadInput(f"A text data set needs a text column. {_listing(columns)}")
    elif kind == "table" or (texts == [""] and not kind):
        kind, features = "table", chosen if feature_columns else [*_without_ids(cells)]
    elif chosen:
        are_texts = texts or all(_main_text({name: cells[name]}, alone=False) for name in chosen)
        kind, features = kind or ("text" if are_texts else "table"), chosen
    else:
        if text is None and cells:
            text = _wordiest(cells) if kind == "text" else _main_text(_without_ids(cells))
        kind, features = ("text", [text]) if text else ("table", [*_without_ids(cells)])
    if not features and kind != "image":
        lacking = "for people to read besides the vector" if vector else "to learn from"
        raise BadInput(f"There is no column {lacking}. {_listing(columns)}")
    # Even where the sample does not show an export, a later row may say that it was accepted.
    source = find_column(columns, SOURCE)
    if id_name in features:  # Rows without an id are known by their content, this column included.
        id_name = None
    return Layout(kind, id_name, label, source, tuple(features), ignored, vector)


def _chosen_features(columns: list[str], chosen: list[str], label: str | None) -> list[str]:
    found = [_required(columns, name, "feature") for name in chosen]
    if label in found:
        raise BadInput(f"The column {quoted(label or '')} cannot be both feature and label.")
    return list(dict.fromkeys(found))


def _vector_column(cells: Cells, option: str | None, taken: list[str | None]) -> str | None:
    """Unless named, one called vector or embedding that starts with several numbers."""
    free = [name for name in cells if name not in taken]
    if option is not None:
        return _required(free, option, "vector") if option else None
    for name in filter(None, (find_column(free, each) for each in (names.VECTOR, "embedding"))):
        with suppress(BadInput):
            if len(as_vector(next(filter(None, cells[name]), ""))) > 2:
                return name
    return None


def _required(columns: list[str], name: str, role: str) -> str:
    found = find_column(columns, name)
    if found is None:
        raise BadInput(f"There is no column {quoted(name)} to use as {role}. {_listing(columns)}")
    return found


def _named_columns(
    columns: list[str], id_column: str | None, text_column: str | None, label_column: str | None
) -> tuple[str | None, str | None, str | None]:
    options = {ID: id_column, TEXT: text_column, LABEL: label_column}
    found: dict[str, str | None] = {
        role: _required(columns, name, role) for role, name in options.items() if name
    }
    for role, column in found.items():
        if column and role != LABEL and column == found.get(LABEL):
            raise BadInput(f"The column {quoted(column)} cannot be both {role} and label.")
    # An id may be the text as well, but a label is nothing else.
    for role in (role for role, name in options.items() if name is None):
        taken = list(found.values()) if role == LABEL else [found.get(LABEL)]
        found[role] = find_column([column for column in columns if column not in taken], role)
    return found.get(ID), found.get(TEXT), found.get(LABEL)


def _export_columns(cells: Cells) -> tuple[str, ...]:
    """The columns that an export added, source first. A user's own of that name are data."""
    source, confidence = (find_column([*cells], name) for name in (SOURCE, CONFIDENCE))
    if source is None:
        return ()
    seen = set(map(class_key, cells[source])) - {""}
    if confidence is None:
        return (source,) if ACCEPTED in seen else ()
    if not seen <= {HUMAN, ACCEPTED}:
        return ()
    suggested = names.SUGGESTION_COLUMNS if cells.keys() >= {*names.SUGGESTION_COLUMNS} else ()
    ours_last = [*cells].index(confidence) < min(map([*cells].index, suggested), default=0)
    return source, confidence, *(suggested if ours_last else ())


def _filled_in_place(cells: Cells, sources: list[str], taken: list[str | None]) -> str | None:
    """An export's label column under the user's name: the only one filled where the source is."""
    pattern = list(map(bool, sources))
    possible = {
        name: each
        for name, each in cells.items()
        if name not in taken
        and all(compress(each, pattern))
        and (len(each) < MIN_IDS or len(set(each)) < 0.9 * len(each))
    }
    exact = [name for name, each in possible.items() if list(map(bool, each)) == pattern]
    if len(exact) == 1:
        return exact[0]
    if exact or (possible and any(pattern)):
        raise ambiguous_label(exact or [*possible])
    return None


def ambiguous_label(columns: Sequence[str]) -> BadInput:
    return BadInput(f"The labels may be in {listed(columns)}. Say which is the label column.")


def _without_ids(cells: Cells) -> Cells:
    kept = {
        name: each
        for name, each in cells.items()
        if not (_ID_NAME.search(name) and len(set(each)) == len(each) >= MIN_IDS)
        and not _are_ids(each)
    }
    return kept or cells


def _are_ids(cells: list[str]) -> bool:
    """Plain decimals are none, and telling that first spares wide tables most of the time."""
    return not _DECIMALS.fullmatch("\0".join(cells)) and infer_column(cells).kind == "id"


def _main_text(cells: Cells, *, alone: bool = True) -> str | None:
    """The column that the items consist of, or None for a table."""
    kinds: dict[str, str] = {}
    for name, each in cells.items():
        kinds[name] = infer_column(each).kind
        tally = Counter(kinds.values())
        if tally["number"] >= MANY_NUMBERS or len(kinds) - tally["date"] > MANY_COLUMNS:
            return None
    words = {name: cells[name] for name in cells if kinds[name] not in ("number", "date")}
    if not words:
        return None
    name = _wordiest(words)
    is_text = kinds[name] == "text" or _are_phrases(cells[name])
    return name if is_text or (alone and len(cells) == 1) else None


def _are_phrases(cells: list[str]) -> bool:
    """Short texts, in a sample too small for `infer_column` to tell them from categories."""
    return len(set(cells)) > 0.8 * len(cells) and sum(map(count_words, cells)) > 2 * len(cells)


def _wordiest(cells: Cells) -> str:
    return max(cells, key=lambda name: sum(map(count_words, set(cells[name]))))


def _listing(columns: Sequence[str]) -> str:
    return f"The columns are {listed(columns, 50)}."
