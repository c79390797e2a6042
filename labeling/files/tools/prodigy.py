"""Prodigy's JSON Lines, from its `choice` and `classification` interfaces."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from labeling.files.names import ID, LABEL, TEXT, find_column, has_columns, has_export_columns
from labeling.files.table import Adapted, Annotation, Row, Table
from labeling.files.tools.annotations import objects_in, summary
from labeling.files.values import as_text, as_time, class_key

INPUT, ANSWER = "_input_hash", "answer"
SAMPLE_ROWS = 100

_ITS_OWN = {ANSWER, LABEL, "accept", "options", "config", "tokens", "flagged", "score", "priority"}


@dataclass
class _Input:
    row: Row
    # By person and question, so that a question answered again replaces the earlier answer.
    answers: dict[str, dict[str, Annotation]] = field(default_factory=dict)


def is_prodigy(table: Table) -> bool:
    """Prodigy also reads lines without its hashes, and scripts write them so."""
    columns = table.columns
    if not (answer := find_column(columns, ANSWER)) or has_export_columns(columns):
        return False
    if find_column(columns, INPUT):
        return True
    if not (has_columns(columns, (TEXT, LABEL)) or has_columns(columns, (TEXT, "accept"))):
        return False
    said = {as_text(row.values.get(answer)) for row in islice(table.rows(), SAMPLE_ROWS)} - {""}
    return bool(said) and said <= {"accept", "reject", "ignore"}


class Prodigy(Adapted):
    """Lines about one input may be anywhere in the file, so its inputs are held in memory."""

    def __init__(self, inner: Table) -> None:
        super().__init__(inner, "Prodigy")
        self._keys = {name: class_key(name) for name in inner.columns}
        self._data = [
            name for name, key in self._keys.items() if key not in _ITS_OWN and key[:1] != "_"
        ]
        self._hashed = INPUT in self._keys.values() and not find_column(self._data, ID)
        self.columns = [*([ID] if self._hashed else []), *self._data, LABEL]
        self.label_columns = [LABEL]
        self._inputs: dict[tuple[str, str], _Input] = {}
        self._texts: dict[str, dict[str, int]] = {}
        for row in inner.rows():
            self._add(row)

    @property
    def progress(self) -> float:
        return self._share

    def rows(self) -> Iterator[Row]:
        for number, each in enumerate(self._inputs.values(), 1):
            annotations = [
                Annotation(
                    {LABEL: [name for answer in answers.values() for name in answer.values[LABEL]]},
                    author,
                    list(answers.values())[-1].time,
                )
                for author, answers in each.answers.items()
            ]
            self._share = number / len(self._inputs)
            values = each.row.values | summary(annotations)
            yield Row(each.row.line, values, annotations=annotations)

    def _add(self, row: Row) -> None:
        data = {name: row.values[name] for name in self._data if name in row.values}
        line = {self._keys[name]: value for name, value in row.values.items()}
        # The hash has 32 bits, so in a large file different texts do share one.
        name, text = line.get(INPUT), as_text(line.get(TEXT))
        texts = self._texts.setdefault(as_text(name), {})
        if earlier := texts.setdefault(text, len(texts)):
            name = f"{as_text(name)} ({earlier + 1})"
        values = {ID: name} | data if self._hashed else data
        key = (as_text(name), as_text(line.get(ID)))
        found = self._inputs.setdefault(key, _Input(Row(row.line, values)))
        author = as_text(line.get("_annotator_id") or line.get("_session_id"))
        answer = Annotation({LABEL: _accepted(line)}, author, as_time(line.get("_timestamp")))
        if line.get(ANSWER) != "ignore":
            question = f"{as_text(line.get('_task_hash'))} {as_text(line.get(LABEL))}"
            found.answers.setdefault(author, {})[question] = answer


def _accepted(line: dict[str, Any]) -> list[Any]:
    if line.get(ANSWER) != "accept":
        return []
    if "options" in line or "accept" in line:
        options = objects_in(line.get("options"))
        names = {as_text(option.get(ID)): option.get("text") for option in options}
        chosen = line["accept"] if isinstance(line.get("accept"), list) else []
        return [names.get(as_text(each)) or each for each in chosen]
    return [line[LABEL]] if LABEL in line and not line.get("spans") else []
