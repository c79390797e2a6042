"""doccano's exports for text classification: one table, or a ZIP archive with one a person."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from labeling.errors import BadInput
from labeling.files.grid import Grid
from labeling.files.names import ID, LABEL, has_columns, has_export_columns, spellings
from labeling.files.table import Adapted, Annotation, Row, Table
from labeling.files.tools.annotations import summary
from labeling.files.values import as_text, class_key, quoted

COMMENTS = "Comments"
_OWN = (ID, LABEL, COMMENTS)
# As in `billing#delivery` and `C##Java`, but not `C#` or `Issue #1`.
_JOINED = re.compile(r"(?<=\S)#(?=[^\s#])")


def is_doccano(table: Table) -> bool:
    return has_columns(table.columns, _OWN) and not has_export_columns(table.columns)


class Doccano(Adapted):
    """In CSV it joins labels with `#`."""

    def __init__(self, inner: Table, classes: Collection[str]) -> None:
        super().__init__(inner, f"doccano {inner.description}")
        self._classes = classes

    def rows(self) -> Iterator[Row]:
        _, label, _ = spellings(self.columns, _OWN)
        for row in self.inner.rows():
            cell = row.values.get(label)
            joined = isinstance(self.inner, Grid) and isinstance(cell, str) and _JOINED.search(cell)
            if joined and class_key(joined.string) not in self._classes:
                row.values[label] = _JOINED.split(joined.string)
            yield row


class DoccanoTeam(Table):
    """Every person's file lists every item."""

    description = "doccano, by annotator"

    def __init__(self, tables: Mapping[str, Table]) -> None:
        names: dict[str, str] = {}
        self._items: dict[str, tuple[Row, list[Annotation]]] = {}
        for author, table in tables.items():
            usual = dict(zip(spellings(table.columns, _OWN), _OWN, strict=True))
            names |= {name: usual.get(name, name) for name in table.columns}
            for row in table.rows():
                row.values = {names[name]: value for name, value in row.values.items()}
                self._add(author, row)
        self.columns, self.label_columns = list(dict.fromkeys(names.values())), [LABEL]

    def rows(self) -> Iterator[Row]:
        for number, (row, annotations) in enumerate(self._items.values(), 1):
            self._share = number / len(self._items)
            yield Row(row.line, row.values | summary(annotations), annotations=annotations)

    def _add(self, author: str, row: Row) -> None:
        labels, comments = _list(row.values.pop(LABEL, None)), _list(row.values.pop(COMMENTS, None))
        key = as_text(row.values.get(ID))
        first, annotations = self._items.setdefault(key, (row, []))
        earlier = first.values.pop(COMMENTS, [])
        if first.values != row.values:
            raise BadInput(f"The id {quoted(key)} has other data in the file of {quoted(author)}.")
        first.values[COMMENTS] = earlier + [each for each in comments if each not in earlier]
        annotations.append(Annotation({LABEL: labels}, author))


def _list(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [] if cell in (None, "") else [cell]
