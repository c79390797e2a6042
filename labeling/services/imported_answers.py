"""The labels that an import brings, as answers. One that was sent before is not stored again."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import Count, Q
from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput
from labeling.files.values import class_key
from labeling.models import Answer, Dataset, Import, Item, LabelClass
from labeling.services import classes
from labeling.services.access import locked
from labeling.services.inserts import among, insert_rows
from labeling.services.labels import chunks

IMPORTED = Answer.How.IMPORTED
FEW_GROUPS = 20_000


class NewAnswer(NamedTuple):
    label: str
    author: str = ""
    """A name from another tool, not an account."""
    time: datetime | None = None


class ImportedAnswers:
    """For each batch, inside `ingesting`: `recall`, `take` for each row, `store`."""

    def __init__(self, dataset: Dataset, origin: Import, *, add_classes: bool) -> None:
        self.dataset, self.origin = dataset, origin
        self.add_classes = add_classes or not dataset.classes.active().exists()
        self.classes: dict[str, LabelClass] = {}
        self.labelled = 0
        self._has_names = False
        self._latest: dict[tuple[int, str], int] = {}
        self._taken: list[tuple[int, int, int, str, datetime | None]] = []

    def class_id(self, label: str, where: str) -> int:
        key = label if label in self.classes else class_key(label)
        if key not in self.classes:
            try:
                self.classes[key] = classes.find_class(self.dataset, label)
            except BadInput as error:
                if not self.add_classes:
                    hint = "Correct the label, or add the class first."
                    raise BadInput(f"{where}: {error} {hint}") from None
                with locked(Dataset(pk=self.dataset.pk)):
                    self.classes[key] = classes.reserve_class(self.dataset, label)
        return self.classes[key].pk

    def recall(self, item_ids: list[int]) -> None:
        """Look up who last said what about these stored items."""
        self._latest = {}
        answers = Answer.objects.in_force().filter(item__in=among(item_ids))
        fields = ("item__key", "author_name", "author__username", "how", "origin__name")
        for label, key, name, account, how, file in answers.said(*fields):
            if name or account:
                self._latest[key, name or account] = label
            # A file that is imported again must not undo a label sent over REST, nor the reverse.
            if how == IMPORTED and not name and bool(file) == bool(self.origin.name):
                self._latest[key, ""] = label

    def take(
        self, key: int, group: int, current: int | None, answers: Sequence[NewAnswer], where: str
    ) -> int | None:
        """Keep each person's last answer if it is news. Give the item's label after that."""
        before = len(self._taken)
        latest = {each.author[: limits.NAME_CHARACTERS]: each for each in answers}
        for name, answer in latest.items():
            label = self.class_id(answer.label, where)
            if label != self._latest.get((key, name)) and (name or label != current):
                self._latest[key, name] = current = label
                self._has_names |= bool(name)
                self._taken.append((key, group, label, name, answer.time))
        self.labelled += len(self._taken) > before
        return current

    @property
    def keys(self) -> list[int]:
        """Those of the items that `store` needs the ids of."""
        return [answer[0] for answer in self._taken]

    def store(self, item_ids: Mapping[int | None, int]) -> None:
        adapt = connection.ops.adapt_datetimefield_value
        now, importer = adapt(timezone.now()), self.origin.author_id
        rows = [
            (
                item_ids[key],
                group,
                label,
                None if name else importer,
                name,
                adapt(time) if time else now,
            )
            for key, group, label, name, time in self._taken
        ]
        like = Answer(dataset_id=self.dataset.pk, origin_id=self.origin.pk, how=IMPORTED.value)
        fields = ("item_id", "group", "label_id", "author_id", "author_name", "created_at")
        insert_rows(like, fields, rows)
        self._taken = []

    def groups_out_of_step(self, *, alone: bool) -> set[int]:
        """Where this import brought several votes, or a label for other rows.

        `alone` says that no other row shares a group with one of its own.
        """
        groups: set[int] = set()
        mine = self.origin.answers.all()
        if self._has_names:
            named = mine.exclude(author_name="").values("group").annotate(votes=Count("id"))
            groups.update(named.filter(votes__gt=1).values_list("group", flat=True))
        if self.labelled and not alone:
            items = self.dataset.items.filter(Q(origin=self.origin) | Q(origin__sequence__gt=0))
            others = items.exclude(origin=self.origin, source=Item.Source.HUMAN)
            # Lists, not joins: PostgreSQL's statistics may not know of these rows yet.
            for chunk in chunks(mine.values_list("group", flat=True), FEW_GROUPS):
                groups.update(others.filter(group__in=among(chunk)).values_list("group", flat=True))
        return groups

    def groups_answered_before(self, groups: np.ndarray) -> set[int]:
        """Those of the new rows' groups that have another answer. The data set must be locked."""
        if not self.dataset.answers_version:
            return set()
        earlier = self.dataset.answers.in_force().exclude(origin=self.origin).order_by()
        if len(groups) <= FEW_GROUPS:
            earlier = earlier.filter(group__in=among(groups.tolist()))
        answered = np.fromiter(earlier.values_list("group", flat=True), np.int64)
        return set(answered[np.isin(answered, groups)].tolist())
