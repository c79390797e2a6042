"""How the columns of a file or REST batch become the columns of a data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.layout import Layout, guess_layout
from labeling.files.names import CONFIDENCE, SOURCE, SUGGESTION_COLUMNS, find_column
from labeling.files.values import as_vector, class_key, listed, quoted
from labeling.files.writers import export_header
from labeling.models import Dataset

DATA_ROLES = ("feature", "vector", "extra")


@dataclass(frozen=True)
class Mapping:
    layout: Layout
    stored: dict[str, str]
    """The data set's name for each incoming column that is neither the id nor the label."""
    features: list[str]
    columns: list[dict[str, Any]]
    """What the data set's `columns` must include afterwards."""
    vector: dict[str, Any] | None
    """The entry of the column with the user's vectors. It has their `size`."""

    @property
    def learned(self) -> list[str]:
        """The columns that the learner sees."""
        return [*self.features, self.vector["name"]] if self.vector else self.features

    @cached_property
    def _renames(self) -> bool:
        return any(name != ours for name, ours in self.stored.items())

    def require_features(self) -> None:
        if missing := set(self.learned) - set(self.stored.values()):
            is_text = self.layout.kind == "text" and min(missing) in self.features
            hint = " Say which column has the text." if is_text else ""
            raise BadInput(
                f"There is no column {min(missing)!r}, which the data set learns from.{hint}"
            )

    def data_of(self, values: dict[str, Any]) -> dict[str, Any]:
        stored = self.stored
        if self._renames:
            data = {stored[name]: value for name, value in values.items() if name in stored}
        else:  # For a wide row, copying takes a third of the time.
            data = values.copy()
            for name in values.keys() - stored.keys():
                del data[name]
        if self.vector:
            name, size = self.vector["name"], self.vector["size"]
            if (found := len(_vector(data, name))) != size:
                raise BadInput(f"The vector {quoted(name)} has {found} numbers, not {size}.")
        return data


def map_columns(
    dataset: Dataset, names: list[str], sample: list[dict[str, Any]], **options: Any
) -> Mapping:
    """The first import decides the columns' roles; later ones are matched to them by name.

    The options are those of `guess_layout`. A data set without a kind takes the guessed one.
    """
    chosen = bool(options.get("text_column") or options.get("feature_columns"))
    for role in ("id", "label", "vector"):
        if options.get(f"{role}_column") is None:
            options[f"{role}_column"] = next(
                iter(_matches(dataset.columns_with(role), names)), None
            )
    features = dataset.columns_with("feature")
    if dataset.columns and not dataset.columns_with("vector"):
        if options["vector_column"]:
            raise BadInput("This data set has no vectors. They must come with its first import.")
        options["vector_column"] = ""
    if not chosen and dataset.kind == Dataset.Kind.TEXT:
        options["text_column"] = _matches(features, names) or options.get("text_column")
    layout = guess_layout(names, sample, kind=dataset.kind, **options)

    roles = {layout.id_column: "id", layout.label_column: "label"}
    incoming = [name for name in names if name not in roles and name not in layout.ignored_columns]
    stored = _stored_names(dataset, incoming)
    if chosen and features:
        _use_as(layout.feature_columns, features, stored)
    if layout.vector_column and dataset.columns:
        _use_as([layout.vector_column], dataset.columns_with("vector"), stored)
    guessed = set(layout.feature_columns)
    features = features or [stored[name] for name in names if name in guessed]
    vector = next((column for column in dataset.columns if column["role"] == "vector"), None)
    if layout.vector_column and not vector:
        vector = _vector_entry(layout.vector_column, sample[0])

    columns, learned = [], set(features)
    for name in names:
        if vector and stored.get(name) == vector["name"]:
            columns.append(vector)
        elif name in stored:
            role = "feature" if stored[name] in learned else "extra"
            columns.append({"name": stored[name], "role": role})
        elif name in roles and not dataset.columns_with(roles[name]):
            columns.append({"name": name, "role": roles[name]})
    if len({column["name"] for column in dataset.columns + columns}) > limits.COLUMNS:
        raise TooLarge(f"A data set has at most {limits.COLUMNS:,} columns.")
    return Mapping(layout, stored, features, columns, vector)


def header_of(dataset: Dataset, added: Sequence[str] = (SOURCE, CONFIDENCE)) -> list[str]:
    """The export's column names: one for each of the data set's columns, then ours."""
    ids, labels = dataset.columns_with("id"), dataset.columns_with("label")
    taken = {column["name"] for column in dataset.columns}
    names = []
    for column in dataset.columns:
        name = column["name"]
        if column["role"] in DATA_ROLES and name in ids + labels:
            while name in taken:
                name += "_original"
        names.append(name)
    return export_header(names, labels[0] if labels else None, added)


def _stored_names(dataset: Dataset, incoming: list[str]) -> dict[str, str]:
    existing, sent = dict.fromkeys(dataset.columns_with(*DATA_ROLES)), set(incoming)
    spelled = {class_key(name): name for name in existing if name not in sent}
    # In one of our exports, some columns got a suffix.
    suffixed = header_of(dataset, (SOURCE, CONFIDENCE, *SUGGESTION_COLUMNS))
    for exported, column in zip(suffixed, dataset.columns, strict=False):
        if column["name"] in existing and column["name"] not in sent:
            spelled.setdefault(class_key(exported), column["name"])
    return {
        name: name if name in existing else spelled.pop(class_key(name), name) for name in incoming
    }


def _use_as(chosen: Sequence[str], wanted: list[str], stored: dict[str, str]) -> None:
    """Let the chosen columns stand in for those that the data set learns from."""
    strangers = [name for name in chosen if stored[name] not in wanted]
    absent = [name for name in wanted if name not in stored.values()]
    if len(chosen) != len(wanted) or len(strangers) != len(absent):
        raise BadInput(f"This data set learns from {listed(wanted)}, not from {listed(chosen)}.")
    stored.update(zip(strangers, absent, strict=True))


def _vector_entry(name: str, first: dict[str, Any]) -> dict[str, Any]:
    size = len(_vector(first, name))
    if size > limits.VECTOR_NUMBERS:
        raise TooLarge(f"A vector has {size:,} numbers; the limit is {limits.VECTOR_NUMBERS:,}.")
    return {"name": name, "role": "vector", "size": size}


def _vector(values: dict[str, Any], name: str) -> list[float]:
    try:
        return as_vector(values.get(name))
    except BadInput as error:
        raise BadInput(f"Every item needs a vector in {quoted(name)}, and {error}") from None


def _matches(known: Sequence[str], names: Sequence[str]) -> list[str]:
    return [found for name in known if (found := find_column(names, name))]
