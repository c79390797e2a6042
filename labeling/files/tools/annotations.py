"""What the readers of other tools' annotations share."""

from collections.abc import Sequence
from typing import Any

from labeling.files.table import Annotation
from labeling.files.values import as_text


def objects_in(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def user_name(user: Any) -> str:
    """Label Studio names a user by number, by address, or with an object that has both."""
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    name = as_text(user)
    return f"Label Studio user {name}" if name.isdecimal() else name


def summary(annotations: Sequence[Annotation]) -> dict[str, Any]:
    """All that was chosen in each column, for the preview and for columns that are no label."""
    chosen: dict[str, list[Any]] = {}
    for annotation in annotations:
        for column, names in annotation.values.items():
            known = chosen.setdefault(column, [])
            known += [name for name in names if name not in known]
    return {name: each[0] if len(each) == 1 else each for name, each in chosen.items() if each}
