"""Tables with one row an answer: Label Studio's CSV and JSON-MIN, and our export of answers."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import Any

from labeling.files.names import (
    ANSWER_COLUMNS,
    ID,
    LABEL,
    TEXT,
    find_column,
    has_columns,
    has_export_columns,
    spellings,
)
from labeling.files.table import Adapted, Annotation, Row, Table
from labeling.files.tools.annotations import user_name
from labeling.files.values import as_text, as_time, class_key

SAMPLE_ROWS = 10_000

_LABEL_STUDIO = ("annotation_id", "annotator", "created_at", "lead_time", "updated_at")


def holds_tasks(table: Table) -> bool:
    marks = ("annotation_id", "annotator", "lead_time")
    return has_columns(table.columns, marks) and not has_export_columns(table.columns)


class FlatTasks(Adapted):
    def __init__(self, inner: Table) -> None:
        super().__init__(inner, "Label Studio " + ("CSV" if inner.description == "CSV" else "JSON"))
        own = spellings(inner.columns, ("was_cancelled", *_LABEL_STUDIO))
        self._cancelled, self._number, self._author, self._time, *_ = own
        self.columns = [name for name in inner.columns if name not in own]
        self._identity = self._identifying_columns()
        self.label_columns = self._controls()

    def rows(self) -> Iterator[Row]:
        for rows in self._tasks():
            annotations = [
                Annotation(
                    {name: _chosen(cell) for name, cell in values.items()},
                    user_name(values.get(self._author)),
                    as_time(values.get(self._time)),
                )
                for values in (row.values for row in rows)
                if class_key(as_text(values.get(self._cancelled))) not in ("true", "1")
            ]
            values = {name: each for name, each in rows[0].values.items() if name in self.columns}
            yield Row(rows[0].line, values, annotations=annotations)

    def _identifying_columns(self) -> list[str]:
        """The id and the text. The id alone may be the data's own, which several tasks share."""
        sample = [row.values for row in islice(self.inner.rows(), SAMPLE_ROWS)]
        sizes = {name: sum(len(as_text(row.get(name))) for row in sample) for name in self.columns}
        longest = max(sizes, key=sizes.__getitem__, default=TEXT)
        return [find_column(self.columns, ID) or ID, find_column(self.columns, TEXT) or longest]

    def _tasks(self) -> Iterator[list[Row]]:
        tasks = groupby(self.inner.rows(), lambda row: [*map(row.values.get, self._identity)])
        return (list(rows) for _, rows in tasks)

    def _controls(self) -> list[str]:
        """The file does not say which columns are answers; they are those that behave so."""
        tasks = list(islice(self._tasks(), SAMPLE_ROWS))
        rows = [row.values for task in tasks for row in task]
        bare = [values for values in rows if not as_text(values.get(self._number))]
        possible = [
            name
            for name in self.columns
            if class_key(name) not in (ID, TEXT)
            and not any(as_text(values.get(name)) for values in bare)
        ]
        disputed = [
            name
            for name in possible
            if any(len({as_text(row.values.get(name)) for row in task}) > 1 for task in tasks)
        ]
        cells = {name: [as_text(task[0].values.get(name)) for task in tasks] for name in possible}
        repeating = [name for name, each in cells.items() if len(set(each)) < len(each)]
        return disputed or repeating or possible


class Answers(Adapted):
    def __init__(self, inner: Table) -> None:
        super().__init__(inner, "Fewlabel's answers")
        self._own = spellings(inner.columns, ANSWER_COLUMNS)
        self.columns = [name for name in inner.columns if name not in self._own]
        self.label_columns = [*filter(None, [find_column(self.columns, LABEL)])] or self.columns

    def rows(self) -> Iterator[Row]:
        number, author, time, _, undone = self._own
        for _, same in groupby(self.inner.rows(), lambda row: row.values.get(number)):
            rows = list(same)
            annotations = [
                Annotation(each, as_text(each.get(author)), as_time(each.get(time)))
                for each in (row.values for row in rows)
                if not each.get(undone)
            ]
            values = {name: each for name, each in rows[-1].values.items() if name in self.columns}
            yield Row(rows[0].line, values, annotations=annotations)


def _chosen(cell: Any) -> Any:
    """One choice is a bare text. Several are an object, which CSV holds as JSON."""
    if isinstance(cell, str) and cell.startswith('{"choices"'):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return cell["choices"] if isinstance(cell, dict) and "choices" in cell else cell
