"""The queue: workers fill it, people lease from it. No ranking happens here."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput, Conflict
from labeling.models import Dataset, Item, Query, User
from labeling.services.access import Role, locked, require
from labeling.services.audits import GATE_REASONS
from labeling.services.labels import chunks

LEASE = timedelta(minutes=10)
# An unanswered draw holds up all later ones, so someone who walks away keeps it less long.
DRAW_LEASE = timedelta(minutes=2)
State = Query.State


def lease_queries(
    *, user: User, dataset: Dataset, count: int, skipped: bool = False
) -> list[Query]:
    """The user's leases, renewed and topped up to `count`: asking twice gives the same ones.

    With `skipped`, items that the user skipped come up again once there is no other work.
    """
    require(user, dataset, Role.ANNOTATOR)
    if not 1 <= count <= limits.QUERIES_PER_REQUEST:
        raise BadInput(f"Ask for 1 to {limits.QUERIES_PER_REQUEST} queries at a time.")
    if dataset.classes.active().count() < 2:
        raise Conflict("The data set has fewer than two classes. An owner must add them first.")
    now = timezone.now()
    with locked(dataset):
        held, elsewhere = [], 0
        for query in dataset.queries.leased().select_related("item").order_by("rank", "id"):
            if query.user_id == user.pk:
                held.append(query)
            elif _expired(query, now):
                release(query, State.LAPSED)
            else:
                elsewhere += 1
        room = count
        if dataset.answers_left is not None and not _rechecking(dataset):
            room = min(count, max(dataset.answers_left - elsewhere, 0))
        held = held[:room]
        held += _take(dataset, room - len(held), unless_skipped_by=user)
        if skipped and not held:
            held = _take(dataset, room, unless_skipped_by=None)
        for query in held:
            query.state, query.user, query.leased_until = State.LEASED, user, now + LEASE
        Query.objects.filter(pk__in=[query.pk for query in held]).update(
            state=State.LEASED, user=user, leased_until=now + LEASE
        )
    return held


def release(query: Query, state: Query.State) -> None:
    """End a lease and put a copy in the queue for someone else. Call with the data set locked."""
    was_leased = query.state == State.LEASED
    query.state = state
    query.save(update_fields=["state"])
    if was_leased:
        kept = ("dataset_id", "item_id", "group", "reason", "rank", "suggestions")
        Query.objects.create(**{name: getattr(query, name) for name in kept})


def replace_queue(dataset: Dataset, queries: Sequence[Query]) -> None:
    """Make `queries`, in order, what is asked next. Call with the data set locked."""
    taken = leased_groups(dataset)
    dataset.queries.waiting().delete()
    fresh = []
    for rank, query in enumerate(queries):
        if query.group not in taken:
            taken.add(query.group)
            query.dataset, query.rank = dataset, rank
            fresh.append(query)
    Query.objects.bulk_create(fresh)


def leased_groups(dataset: Dataset) -> set[int]:
    return set(dataset.queries.leased().values_list("group", flat=True))


def items_of(dataset: Dataset, groups: Sequence[int], *, only_open: bool) -> dict[int, int]:
    """The id of the first item of each group."""
    found: dict[int, int] = {}
    for chunk in chunks(groups):
        items = dataset.items.visible().filter(group__in=chunk).order_by("-id")
        if only_open:
            items = items.filter(source=Item.Source.OPEN)
        found.update(items.values_list("group", "id"))
    return found


def skipped_by_everyone(dataset: Dataset) -> set[int]:
    """Groups that all who are labelling now have skipped. Absent members hold nothing up."""
    recent = dataset.queries.filter(leased_until__gt=timezone.now())
    present = set(recent.values_list("user", flat=True).distinct())
    skippers: dict[int, set[int | None]] = {}
    for group, user in dataset.queries.skipped().values_list("group", "user"):
        skippers.setdefault(group, set()).add(user)
    return {group for group, users in skippers.items() if present <= users}


def _expired(query: Query, now: datetime) -> bool:
    cut = LEASE - DRAW_LEASE if query.reason in GATE_REASONS else timedelta()
    return query.leased_until is not None and query.leased_until - cut < now


def _rechecking(dataset: Dataset) -> bool:
    return dataset.audits.filter(state="rechecking").exists()


def _take(dataset: Dataset, count: int, *, unless_skipped_by: User | None) -> list[Query]:
    """The head of the queue, then open items in a random order, so that nobody waits."""
    if not count:
        return []
    waiting = dataset.queries.waiting().select_related("item").order_by("rank")
    items = dataset.items.visible().filter(source=Item.Source.OPEN).order_by("group")
    if unless_skipped_by:
        passed = dataset.queries.skipped().filter(user=unless_skipped_by).values("group")
        waiting, items = waiting.exclude(group__in=passed), items.exclude(group__in=passed)
    taken = list(waiting[:count])
    items = items.exclude(group__in=dataset.queries.live().values("group"))
    while len(taken) < count:
        distinct = {item.group: item for item in items[: count - len(taken)]}
        if not distinct:
            break
        taken += Query.objects.bulk_create(
            Query(
                dataset=dataset,
                item=item,
                group=group,
                reason=Query.Reason.COVERAGE,
                rank=len(taken),
            )
            for group, item in distinct.items()
        )
    return taken
