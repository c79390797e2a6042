"""A data set's stream, between its rows in the database and the loop's positions."""

from labeling.models import Dataset, Item
from labeling.models.learning import Arrival, Stream
from labeling.services import queries
from sslcore.active import stream as sampling
from workers.corpus import Corpus


def read_stream(dataset: Dataset, corpus: Corpus) -> sampling.Stream | None:
    row = Stream.objects.filter(dataset=dataset).first()
    if row is None or dataset.stream_rate is None:
        return None
    waiting = row.arrivals.filter(item__source=Item.Source.OPEN).order_by("id")
    reasons = dict(waiting.values_list("item__group", "reason"))
    flagged = dict(zip(corpus.positions(reasons).tolist(), reasons.values(), strict=True))
    flagged.pop(-1, None)
    return sampling.Stream(dataset.stream_rate, row.start, row.decided, row.credit, flagged)


def store_stream(
    dataset: Dataset, corpus: Corpus, before: sampling.Stream, after: sampling.Stream
) -> None:
    """Call with the data set locked. A stream that was ended meanwhile stays so."""
    row = Stream.objects.filter(dataset=dataset, start=before.start, decided=before.decided).first()
    if row is None:
        return
    row.decided, row.credit = after.decided, after.credit
    row.save()
    new = {int(corpus.groups[at]): why for at, why in after.flagged.items() if at >= before.decided}
    items = queries.items_of(dataset, list(new), only_open=False)
    Arrival.objects.bulk_create(
        (Arrival(stream=row, item_id=items[group], reason=why) for group, why in new.items()),
        ignore_conflicts=True,
    )
