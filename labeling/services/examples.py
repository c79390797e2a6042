"""A few labelled items of a class, for annotators to compare with."""

from django.db.models import Exists, OuterRef, Q

from labeling.models import Dataset, Item, User
from labeling.services.access import Role, require
from labeling.services.blindness import blindness_of
from labeling.services.classes import get_class

EXAMPLES = 3


def examples_of(*, user: User, dataset: Dataset, class_id: int) -> list[Item]:
    """Distinct items that people gave this class, in a fixed order that is as good as random.

    Left out is whatever could give an answer away: an item that is being asked about or that an
    audit may draw, and someone else's answer on an item that goes to two people. So is one in
    doubt.
    """
    require(user, dataset, Role.ANNOTATOR)
    same = Q(group=OuterRef("group"))
    twice = dataset.queries.second_opinions().values("group")
    by_others = dataset.answers.filter(same, undone_at=None).exclude(author=user)
    items = dataset.items.visible().filter(
        ~Q(group__in=twice) | ~Exists(by_others),
        ~Exists(dataset.doubts.open().filter(same)),
        source=Item.Source.HUMAN,
        human_label=get_class(dataset, class_id),
    )
    blindness = blindness_of(dataset)
    hidden = {*blindness.asked.tolist(), *blindness.drawable.tolist()}
    found: list[Item] = []
    for item in items.order_by("group").iterator(chunk_size=4 * EXAMPLES):
        if item.group not in hidden:
            hidden.add(item.group)
            found.append(item)
            if len(found) == EXAMPLES:
                break
    return found
