"""Prodigy's JSON Lines, from its `choice` and `classification` interfaces."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from labeling.files.names import ID, LABEL, find_column
from labeling.files.table import Adapted, Annotation, Row, Table
from labeling.files.tools.annotations import objects_in, summary
from labeling.files.values import as_text, as_time

INPUT = "_input_hash"
_ITS_OWN = {
    "answer",
    "accept",
    "options",
    LABEL,
    "config",
    "tokens",
    "flagged",
    "score",
    "priority",
}


@dataclass
class _Input:
    row: Row
    # By person and question, so that a question answered again replaces the earlier answer.
    answers: dict[str, dict[str, Annotation]] = field(default_factory=dict)


def is_prodigy(table: Table) -> bool:
    return {INPUT, "answer"} <= set(table.columns)


class Prodigy(Adapted):
    """Lines about one input may be anywhere in the file, so its inputs are held in memory."""

    def __init__(self, inner: Table) -> None:
        super().__init__(inner, "Prodigy")
        self._data = [n for n in inner.columns if n not in _ITS_OWN and not n.startswith("_")]
        self._hashed = not find_column(self._data, ID)
        self.columns = [*([ID] if self._hashed else []), *self._data, LABEL]
        self.label_columns = [LABEL]
        self._inputs: dict[str, _Input] = {}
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
        line = row.values
        data = {name: line[name] for name in self._data if name in line}
        # The hash has 32 bits, so in a large file different texts do share one.
        name, text = line.get(INPUT), as_text(line.get("text"))
        texts = self._texts.setdefault(as_text(name), {})
        if earlier := texts.setdefault(text, len(texts)):
            name = f"{as_text(name)} ({earlier + 1})"
        key, values = as_text(name), {ID: name} | data if self._hashed else data
        found = self._inputs.setdefault(key, _Input(Row(row.line, values)))
        author = as_text(line.get("_annotator_id") or line.get("_session_id"))
        answer = Annotation({LABEL: _accepted(line)}, author, as_time(line.get("_timestamp")))
        if line.get("answer") != "ignore":
            question = f"{as_text(line.get('_task_hash'))} {as_text(line.get(LABEL))}"
            found.answers.setdefault(author, {})[question] = answer


def _accepted(line: dict[str, Any]) -> list[Any]:
    if line.get("answer") != "accept":
        return []
    if "options" in line or "accept" in line:
        options = objects_in(line.get("options"))
        names = {as_text(option.get(ID)): option.get("text") for option in options}
        chosen = line["accept"] if isinstance(line.get("accept"), list) else []
        return [names.get(as_text(each)) or each for each in chosen]
    return [line[LABEL]] if LABEL in line and not line.get("spans") else []
