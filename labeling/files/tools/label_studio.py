"""Label Studio's tasks in JSON, for classification with `Choices`."""

from collections.abc import Iterator
from typing import Any

from labeling.errors import BadInput
from labeling.files.names import ACCEPTED, HUMAN, ID, LABEL, find_column, unused_name
from labeling.files.table import Adapted, Annotation, Row, Table
from labeling.files.tools.annotations import objects_in, summary, user_name
from labeling.files.values import as_text, as_time, check_column_count

# On a task that we wrote. Label Studio keeps it, so the number it gives the task is no id of ours.
_OURS = {"exported_by": "fewlabel"}


def holds_tasks(table: Table, first: dict[str, Any]) -> bool:
    marked = {"annotations", "predictions"} & set(table.columns)
    bare = set(table.columns) <= {"data", "id", "meta"}
    return isinstance(first.get("data"), dict) and bool(marked or bare)


class Tasks(Adapted):
    """A task's data are its columns, and each `Choices` control is one more."""

    def __init__(self, inner: Table) -> None:
        super().__init__(inner, "Label Studio JSON")
        data: dict[str, Any] = {}
        controls: dict[str, Any] = {}
        numbered = other_results = False
        for row in inner.rows():
            if not isinstance(row.values.get("data"), dict):
                raise BadInput(f'{inner.where(row)}: a Label Studio task needs "data", an object.')
            data.update(row.values["data"])
            numbered |= _is_numbered(row.values)
            for annotation in _submitted(row.values):
                controls.update(_choices(annotation))
                results = objects_in(annotation.get("result"))
                other_results |= any(each.get("type") != "choices" for each in results)
            check_column_count(len(data) + len(controls), inner.where(row))
        self._numbered = numbered and not find_column([*data], ID)
        self._names = {name: unused_name(name, [*data, ID]) for name in controls}
        self.label_columns = list(self._names.values())
        self.columns = [*([ID] if self._numbered else []), *data, *self.label_columns]
        if other_results:
            self._note("Only choices were read, not spans, boxes or other results.")

    def rows(self) -> Iterator[Row]:
        for row in self.inner.rows():
            task, submitted = row.values, _submitted(row.values)
            annotations = [
                Annotation(
                    {self._names[name]: chosen for name, chosen in _choices(each).items()},
                    user_name(each.get("completed_by"))
                    or (f"Label Studio annotation {number}" if len(submitted) > 1 else ""),
                    as_time(each.get("created_at")),
                )
                for number, each in enumerate(submitted, 1)
            ]
            values = {ID: task[ID]} if self._numbered and _is_numbered(task) else {}
            values |= task["data"] | summary(annotations)
            yield Row(row.line, values, annotations=annotations)


def task_of(
    data: dict[str, Any],
    control: str,
    text: str,
    label: str | None,
    source: str,
    confidence: float | None,
) -> dict[str, Any]:
    """A human label is an annotation. Any other is a prediction, which no import takes for one.

    `control` and `text` are the names of the `Choices` and the `Text` in the project's interface.
    """
    task: dict[str, Any] = {"data": data, "meta": _OURS, "annotations": [], "predictions": []}
    if label is not None:
        value = {"choices": [label]}
        result = [{"from_name": control, "to_name": text, "type": "choices", "value": value}]
        if source == HUMAN:
            task["annotations"].append({"result": result})
        else:
            version = "fewlabel-accepted" if source == ACCEPTED else "fewlabel-suggestion"
            prediction = {"result": result, "score": confidence, "model_version": version}
            task["predictions"].append(prediction)
    return task


def _is_numbered(task: dict[str, Any]) -> bool:
    return ID in task and task.get("meta") != _OURS


def _submitted(task: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for each in objects_in(task.get("annotations")) if not each.get("was_cancelled")]


def _choices(annotation: dict[str, Any]) -> dict[str, list[Any]]:
    chosen: dict[str, list[Any]] = {}
    for result in objects_in(annotation.get("result")):
        value = result.get("value")
        # Choices with a position describe one region, not the whole item.
        if isinstance(value, dict) and value.keys() == {"choices"}:
            names = value["choices"] if isinstance(value["choices"], list) else [value["choices"]]
            chosen.setdefault(as_text(result.get("from_name")) or LABEL, []).extend(names)
    return chosen
