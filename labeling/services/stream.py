"""Stream-based sampling's state: which items arrived in the stream, and which were flagged."""

from django.db.models import QuerySet

from labeling.models import Dataset, User
from labeling.models.learning import Arrival, Stream
from labeling.services.access import Role, require


def rate_changed(dataset: Dataset) -> None:
    """Start the stream after today's items, or end it. Call with the data set locked."""
    if dataset.stream_rate is None:
        Stream.objects.filter(dataset=dataset).delete()
    elif not Stream.objects.filter(dataset=dataset).exists():
        known = dataset.items.visible().values("group").distinct().count()
        Stream.objects.create(dataset=dataset, start=known, decided=known)


def flagged_arrivals(*, user: User, dataset: Dataset) -> QuerySet[Arrival]:
    require(user, dataset, Role.REVIEWER)
    return Arrival.objects.filter(stream__dataset=dataset).select_related("item")
