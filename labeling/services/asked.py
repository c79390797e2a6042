"""Queries and their items as people are shown them."""

from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from labeling.models import Dataset, Item, LabelClass, Query
from labeling.prepared import prepared


def describe_queries(dataset: Dataset, queries: list[Query]) -> list[dict[str, Any]]:
    suggested = {label for query in queries for label, _ in query.suggestions}
    names = dict(_class_names(list(suggested)))
    order = dataset.columns_with("feature", "extra")
    return [
        {
            "id": query.pk,
            "reason": query.reason,
            "item": describe_item(query.item, order),
            "suggestions": [
                {"label": names[label], "probability": probability}
                for label, probability in query.suggestions
                if label in names
            ],
        }
        for query in queries
    ]


@prepared
def _class_names(ids: list[int]) -> QuerySet[LabelClass, tuple[int, str]]:
    return LabelClass.objects.active().filter(pk__in=ids).values_list("id", "name")


def describe_item(item: Item, columns: list[str]) -> dict[str, Any]:
    return {
        "id": item.pk,
        "external_id": item.external_id,
        "data": {name: item.data[name] for name in columns if name in item.data},
        "image": reverse("item-image", args=[item.pk]) if item.image else None,
        "thumbnail": reverse("item-thumbnail", args=[item.pk]) if item.image else None,
        "synthetic": item.synthetic,
    }
