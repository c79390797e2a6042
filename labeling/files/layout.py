"""Which of a file's columns are the id, the label and the features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from labeling.errors import BadInput
from labeling.files.names import ACCEPTED, CONFIDENCE, HUMAN, ID, LABEL, SOURCE, TEXT, find_column
from labeling.files.values import as_label, as_text, class_key, quoted
from sslcore.features.columns import count_words, infer_column

# Beside this many numbers, or this many other columns, free text is one feature among several.
MANY_NUMBERS = 3
MANY_COLUMNS = 6
# In fewer rows, a column such as `store_id` may be all different by chance.
MIN_IDS = 20

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)|^index|^unnamed: 0|^column_1)$|[a-z]I[dD]$")

Cells = dict[str, list[str]]


@dataclass(frozen=True)
class Layout:
    kind: Literal["text", "table"]
    id_column: str | None
    label_column: str | None
    source_column: str | None
    feature_columns: tuple[str, ...]
    ignored_columns: tuple[str, ...]

    def label_of(self, values: dict[str, Any]) -> str | None:
        """The row's human label. An accepted label in an export is none."""
        if self.label_column is None:
            return None
        if self.source_column and class_key(as_text(values.get(self.source_column))) == ACCEPTED:
            return None
        label = values.get(self.label_column)
        if isinstance(label, list | dict):
            raise BadInput(
                f"The label {quoted(as_text(label))} is a list or an object. "
                "An item has one label: a text or a number."
            )
        return as_label(label)


def guess_layout(
    columns: Sequence[str],
    sample: list[dict[str, Any]],
    *,
    kind: str | None = None,
    id_column: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Layout:
    """Complete the options from the file. An option of None is guessed; "" means no such column."""
    if kind and kind not in ("text", "table"):
        raise BadInput(f"A file of rows makes a text or a table data set, not {quoted(kind)}.")
    cells = {column: [as_text(row.get(column)) for row in sample] for column in columns}
    ignored = _export_columns(cells)
    sources = cells[ignored[0]] if ignored else []
    cells = {column: cells[column] for column in columns if column not in ignored}
    id_name, text, label = _named_columns([*cells], id_column, text_column, label_column)
    if label is None and label_column is None:
        label = _filled_in_place(cells, sources, taken=(id_name, text))
    # Labels that the user chose not to import must not return as a feature.
    unwanted = label or find_column(columns, LABEL)
    cells = {name: each for name, each in cells.items() if name not in (id_name, unwanted)}

    if kind == "table" or (text_column == "" and not kind):
        text = None
    elif text_column == "":
        raise BadInput(f"A text data set needs a text column. {_listing(columns)}")
    elif text is None and cells:
        text = _wordiest(cells) if kind == "text" else _main_text(_without_ids(cells))
    features = (text,) if text else tuple(_without_ids(cells))
    if not features:
        raise BadInput(f"There is no column to learn from. {_listing(columns)}")
    # Even where the sample does not show an export, a later row may say that it was accepted.
    source = find_column(columns, SOURCE)
    return Layout("text" if text else "table", id_name, label, source, features, ignored)


def _named_columns(
    columns: list[str], id_column: str | None, text_column: str | None, label_column: str | None
) -> tuple[str | None, str | None, str | None]:
    options = {ID: id_column, TEXT: text_column, LABEL: label_column}
    found = {role: find_column(columns, name) for role, name in options.items() if name}
    for role, column in found.items():
        if column is None:
            name = quoted(options[role] or "")
            raise BadInput(f"There is no column {name} to use as {role}. {_listing(columns)}")
        if role != LABEL and column == found.get(LABEL):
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
    return (source, confidence) if not seen or seen & {HUMAN, ACCEPTED} else ()


def _filled_in_place(cells: Cells, sources: list[str], taken: tuple[str | None, ...]) -> str | None:
    """An export's label column under the user's name: the only one filled where the source is."""
    if not any(sources):
        return None
    pattern = list(map(bool, sources))
    matching = [
        name
        for name, each in cells.items()
        if name not in taken and list(map(bool, each)) == pattern
    ]
    return matching[0] if len(matching) == 1 else None


def _without_ids(cells: Cells) -> Cells:
    kept = {
        name: each
        for name, each in cells.items()
        if not (_ID_NAME.search(name) and len(set(each)) == len(each) >= MIN_IDS)
        and infer_column(each).kind != "id"
    }
    return kept or cells


def _main_text(cells: Cells) -> str | None:
    """The column that the items consist of, or None for a table."""
    kinds = {name: infer_column(each).kind for name, each in cells.items()}
    words = {name: cells[name] for name in cells if kinds[name] not in ("number", "date")}
    numbers = sum(kind == "number" for kind in kinds.values())
    if not words or numbers >= MANY_NUMBERS or len(words) + numbers > MANY_COLUMNS:
        return None
    name = _wordiest(words)
    return name if len(cells) == 1 or kinds[name] == "text" or _are_phrases(cells[name]) else None


def _are_phrases(cells: list[str]) -> bool:
    """Short texts, in a sample too small for `infer_column` to tell them from categories."""
    return len(set(cells)) > 0.8 * len(cells) and sum(map(count_words, cells)) > 2 * len(cells)


def _wordiest(cells: Cells) -> str:
    return max(cells, key=lambda name: sum(map(count_words, set(cells[name]))))


def _listing(columns: Sequence[str]) -> str:
    more = f" and {len(columns) - 50:,} more" if len(columns) > 50 else ""
    return f"The columns are {', '.join(map(quoted, columns[:50]))}{more}."
