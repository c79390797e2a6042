"""Tables with one row an answer: Label Studio's CSV and JSON-MIN, and our export of answers."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import Any

from labeling.files.names import ANSWER_COLUMNS, ID, TEXT
from labeling.files.table import Adapted, Annotation, Row, Table
from labeling.files.tools.annotations import user_name
from labeling.files.values import as_text, as_time

LABEL_STUDIO_COLUMNS = ("annotation_id", "annotator", "lead_time", "created_at", "updated_at")
SAMPLE_ROWS = 10_000


class FlatTasks(Adapted):
    def __init__(self, inner: Table) -> None:
        super().__init__(inner, "Label Studio " + ("CSV" if inner.description == "CSV" else "JSON"))
        self.columns = [name for name in inner.columns if name not in LABEL_STUDIO_COLUMNS]
        self.label_columns = self._controls()

    def rows(self) -> Iterator[Row]:
        for rows in self._tasks():
            answers = [{name: _chosen(cell) for name, cell in row.values.items()} for row in rows]
            annotations = [
                Annotation(
                    answer,
                    user_name(row.values.get("annotator")),
                    as_time(row.values.get("created_at")),
                )
                for row, answer in zip(rows, answers, strict=True)
            ]
            values = {name: each for name, each in rows[0].values.items() if name in self.columns}
            yield Row(rows[0].line, values, annotations=annotations)

    def _tasks(self) -> Iterator[list[Row]]:
        tasks = groupby(self.inner.rows(), lambda row: (row.values.get(ID), row.values.get(TEXT)))
        return (list(rows) for _, rows in tasks)

    def _controls(self) -> list[str]:
        """The file does not say which columns are answers; they are those that behave so."""
        tasks = list(islice(self._tasks(), SAMPLE_ROWS))
        rows = [row.values for task in tasks for row in task]
        bare = [values for values in rows if not as_text(values.get("annotation_id"))]
        possible = [
            name
            for name in self.columns
            if name not in (ID, TEXT) and not any(as_text(values.get(name)) for values in bare)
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
        self.columns = [name for name in inner.columns if name not in ANSWER_COLUMNS]
        self.label_columns = self.columns

    def rows(self) -> Iterator[Row]:
        number, author, time, _, undone = ANSWER_COLUMNS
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
