"""Made-up table rows. No import brought them, so no export, count or audit ever sees them."""

from collections.abc import Sequence

from labeling.models import Dataset, Item, Query
from labeling.services.identity import group_of


def mix_in(dataset: Dataset, real: list[Query], rows: Sequence[Sequence[str]]) -> list[Query]:
    """The queries with ones for `rows` spread among them. Call with the data set locked."""
    given_out = dataset.queries.exclude(state=Query.State.WAITING).values("item")
    dataset.items.made_up().exclude(pk__in=given_out).delete()
    new = {group_of(row): row for row in rows}
    for group in dataset.items.filter(group__in=list(new)).values_list("group", flat=True):
        new.pop(group, None)
    features = dataset.columns_with("feature")
    items = Item.objects.bulk_create(
        Item(
            dataset=dataset,
            data=dict(zip(features, row, strict=True)),
            group=group,
        )
        for group, row in new.items()
    )
    mixed = list(real)
    gap = len(real) // max(len(items), 1) + 1
    for number, item in enumerate(items, 1):
        query = Query(item=item, group=item.group, reason=Query.Reason.UNCERTAIN)
        mixed.insert(number * gap - 1, query)
    return mixed
