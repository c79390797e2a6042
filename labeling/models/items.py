from __future__ import annotations

from typing import Any

import msgspec
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import F
from django.db.models.expressions import RawSQL

from labeling.files.values import compact_json
from labeling.models.datasets import Dataset, LabelClass
from labeling.models.people import User

# A class or certificate in use goes only with its data set. A constraint would need an index.
_UNCHECKED: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "null": True,
    "db_index": False,
    "db_constraint": False,
}


class Import(models.Model):
    """One file or REST batch. What it brings stays invisible until it has a `sequence`."""

    # A file that waits for its owner to confirm the preview has no data set yet.
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="imports")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    name = models.CharField(max_length=255, blank=True)
    file = models.FileField(upload_to="uploads/", blank=True)
    options = models.JSONField(default=dict)
    sequence = models.IntegerField(null=True, help_text="The `items_version` it completed.")
    report = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["dataset", "sequence"], name="import_order")]

    def __str__(self) -> str:
        return self.name


class ExactJSONField(models.JSONField):
    """Stored as text, since PostgreSQL's jsonb reorders an object's keys and respells numbers."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text"

    def db_check(self, connection: BaseDatabaseWrapper) -> None:
        """SQLite would parse each value again."""

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return compact_json(value).decode()

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else msgspec.json.decode(value)


class ItemQuerySet(models.QuerySet["Item"]):
    def visible(self) -> ItemQuerySet:
        """The users' items: neither synthetic nor part of an incomplete import."""
        return self.filter(origin__sequence__isnull=False)

    def made_up(self) -> ItemQuerySet:
        """Only synthetic items have no key, and unlike their origin, that has an index."""
        return self.filter(key=None)

    def in_order(self) -> ItemQuerySet:
        """Later imports only ever append to this order, so arrays can be indexed by it."""
        # Put so, SQLite reads the table from front to back and sorts nothing. It would otherwise
        # jump about in the order of an index, and then sort whole rows.
        ours = self.filter(origin__dataset=F("dataset"), origin__sequence__range=(1, 2**31 - 1))
        return ours.order_by("origin__sequence", RawSQL(f"{Import._meta.db_table}.id", []), "id")

    def scan(self, dataset: Dataset) -> ItemQuerySet:
        """All that imports brought, for a filter that no index serves. They come as stored."""
        return self.filter(origin__in=dataset.imports.all())


class Item(models.Model):
    class Source(models.TextChoices):
        OPEN = "open"
        HUMAN = "human"
        ACCEPTED = "accepted"
        UNCLEAR = "unclear", "Can't tell"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="items", db_index=False)
    # A synthetic item is one that no import brought.
    origin = models.ForeignKey(Import, models.CASCADE, null=True, related_name="items")
    key = models.BigIntegerField(null=True, help_text="A hash of its id or, without one, its data.")
    external_id = models.JSONField(null=True, help_text="As it was sent: a text or a number.")
    data = ExactJSONField()
    image = models.FileField(blank=True)
    # A hash of what the learner sees. Identical items share it, and it orders items at random.
    group = models.BigIntegerField()

    # Where its label comes from, derived from its group's answers and its certificate.
    source = models.CharField(max_length=16, choices=Source, default=Source.OPEN)
    human_label = models.ForeignKey(LabelClass, related_name="+", **_UNCHECKED)
    # These three outlast a human answer, so that undoing it restores the accepted label.
    certificate = models.ForeignKey("Certificate", related_name="items", **_UNCHECKED)
    accepted_label = models.ForeignKey(LabelClass, related_name="+", **_UNCHECKED)
    confidence = models.FloatField(null=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_item_a_key")]
        indexes = [
            models.Index(fields=["dataset", "group"], name="item_group"),
            models.Index(fields=["dataset", "source", "group"], name="item_source_group"),
        ]

    def __str__(self) -> str:
        return f"item {self.pk}"

    @property
    def synthetic(self) -> bool:
        return self.origin_id is None
