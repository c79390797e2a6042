"""The queue: workers fill it, people lease from it. No ranking happens here."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput, Conflict
from labeling.models import Audit, Dataset, Item, LabelClass, Query, User
from labeling.models.answers import QueryQuerySet
from labeling.prepared import prepared
from labeling.services.access import Role, locked, require
from labeling.services.audits import GATE_REASONS
from labeling.services.labels import chunks

LEASE = timedelta(minutes=10)
# An unanswered draw holds up all later ones, so someone who walks away keeps it less long.
DRAW_LEASE = timedelta(minutes=2)
# The queue's order: the gate's draws, second opinions, and from 0 on the learner's ranking.
_FIRST_DRAW = -(10**9)
SECOND_OPINION_RANK = -1
State = Query.State
_LOWEST_GROUP, _GROUPS = -(2**63), 2**64
# Its multiples spread most evenly over all groups: it is their number over the golden ratio.
_STRIDE = 0x9E3779B97F4A7C15
_NOBODY = 0


def lease_queries(
    *, user: User, dataset: Dataset, count: int, skipped: bool = False
) -> list[Query]:
    """The user's leases, renewed and topped up to `count`: asking twice gives the same ones.

    With `skipped`, items that the user skipped come up again once there is no other work.
    """
    require(user, dataset, Role.ANNOTATOR)
    if not 1 <= count <= limits.QUERIES_PER_REQUEST:
        raise BadInput(f"Ask for 1 to {limits.QUERIES_PER_REQUEST} queries at a time.")
    if len(_two_classes(dataset.pk)) < 2:
        raise Conflict("The data set has fewer than two classes. An owner must add them first.")
    with locked(dataset):
        now, held = timezone.now(), []
        for query in _held_or_expired(dataset.pk, user.pk, now):
            if query.user_id == user.pk:
                held.append(query)
            else:
                release(query, State.LAPSED)
        room, second_opinions = _allowance(dataset, user, count)
        held = held[:room]
        held += _take(dataset, user, room - len(held), second_opinions, skipper=user.pk)
        if skipped and not held:
            held = _take(dataset, user, room, second_opinions, skipper=_NOBODY)
        hand_out(held, user, now)
        items = {item.pk: item for item in _items([query.item_id for query in held])}
    for query in held:
        query.item = items[query.item_id]
    return held


def hand_out(queries: Sequence[Query], user: User, now: datetime) -> None:
    """Start or renew the user's leases, and save them. Call with the data set locked."""
    by_end = defaultdict(list)
    for query in queries:
        query.state, query.user, query.leased_at = State.LEASED, user, now
        query.leased_until = now + (DRAW_LEASE if query.reason in GATE_REASONS else LEASE)
        if query.pk:
            by_end[query.leased_until].append(query.pk)
    for end, ids in by_end.items():
        Query.objects.filter(pk__in=ids).update(
            state=State.LEASED, user=user, leased_at=now, leased_until=end
        )
    Query.objects.bulk_create(query for query in queries if not query.pk)


def release(query: Query, state: Query.State) -> None:
    """End a lease and put a copy in the queue for someone else. Call with the data set locked."""
    was_leased = query.state == State.LEASED
    query.state = state
    query.save(update_fields=["state"])
    if was_leased:
        kept = ("dataset_id", "item_id", "group", "reason", "rank", "suggestions", "first_by_id")
        Query.objects.create(**{name: getattr(query, name) for name in kept})


def withdraw(dataset: Dataset, groups: Sequence[int]) -> None:
    """Stop asking about groups that a reviewer has labelled. Call with the data set locked.

    The gate's draws stay, since only a blind answer settles those.
    """
    for chunk in chunks(groups):
        needless = dataset.queries.filter(group__in=chunk).exclude(reason__in=GATE_REASONS)
        needless.filter(state=State.WAITING).delete()
        needless.leased().update(state=State.LAPSED)


def replace_queue(dataset: Dataset, queries: Sequence[Query]) -> None:
    """Make `queries`, in order, what is asked next. Call with the data set locked."""
    taken = set(dataset.queries.leased().first_opinions().values_list("group", flat=True))
    dataset.queries.waiting().delete()
    fresh = []
    for rank, query in enumerate(queries):
        if query.group not in taken:
            taken.add(query.group)
            query.dataset = dataset
            query.rank = rank + (_FIRST_DRAW if query.reason in GATE_REASONS else 0)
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
    recent = dataset.queries.filter(leased_at__gt=timezone.now() - LEASE)
    present = set(recent.values_list("user", flat=True).distinct())
    skippers: dict[int, set[int | None]] = {}
    for group, user in dataset.queries.skipped().first_opinions().values_list("group", "user"):
        skippers.setdefault(group, set()).add(user)
    return {group for group, users in skippers.items() if present <= users}


def _allowance(dataset: Dataset, user: User, count: int) -> tuple[int, bool]:
    """How many queries the budget lets one person hold, and whether second opinions may be among
    them: not while an audit counts on the budget, nor if it only just covers the open items."""
    if dataset.answers_left is None:
        return count, True
    asking = set(dataset.audits.asking().values_list("state", flat=True))
    if Audit.State.RECHECKING in asking:
        return count, False
    elsewhere = dataset.queries.leased().exclude(user=user).count()
    spare = dataset.answers_left - dataset.open_count
    tight = dataset.open_count > 0 and 0 <= spare < count + elsewhere
    return min(count, max(dataset.answers_left - elsewhere, 0)), not asking and not tight


def _take(
    dataset: Dataset, user: User, count: int, second_opinions: bool, *, skipper: int
) -> list[Query]:
    """The head of the queue, then open items in a random order, so that nobody waits.

    What the user with the id `skipper` has skipped is passed over.
    """
    if not count:
        return []
    taken = _head(dataset.pk, user.pk, skipper, count=count, second_opinions=second_opinions)
    # In a stream, the rounds alone choose which arrivals are worth a question.
    if len(taken) == count or (dataset.stream_rate and dataset.rounds.succeeded().exists()):
        return taken
    items = _at_random(dataset, skipper, count - len(taken))
    return taken + [
        Query(dataset=dataset, item_id=item, group=group, reason=Query.Reason.COVERAGE)
        for group, item in items.items()
    ]


def _at_random(dataset: Dataset, skipper: int, count: int) -> dict[int, int]:
    """Up to `count` open groups, each with an item's id, in the order of their hash.

    Each answer moves the start, or whatever was skipped would pile up there.
    """
    found: dict[int, int] = {}
    if not dataset.open_count:
        return found
    for start in _LOWEST_GROUP + dataset.answer_count * _STRIDE % _GROUPS, _LOWEST_GROUP:
        while len(found) < count:
            rows = _unasked(dataset.pk, skipper, start, count=count - len(found))
            if not rows:
                break
            for group, item in rows:
                found.setdefault(group, item)
            start = group + 1
    return found


@prepared
def _two_classes(dataset: int) -> QuerySet[LabelClass, tuple[int]]:
    return LabelClass.objects.active().filter(dataset=dataset).order_by().values_list("id")[:2]


@prepared
def _held_or_expired(dataset: int, user: int, now: datetime) -> QuerySet[Query]:
    leased = Query.objects.leased().filter(dataset=dataset)
    return leased.filter(Q(user=user) | Q(leased_until__lt=now)).order_by("rank", "id")


@prepared
def _head(
    dataset: int, user: int, skipper: int, *, count: int, second_opinions: bool
) -> QuerySet[Query]:
    offered = Query.objects.waiting()
    if second_opinions:
        offered = Query.objects.filter(state=State.WAITING).exclude(first_by=user)
    skipped = _of_same_group(dataset).skipped().filter(user=skipper)
    return offered.filter(~Exists(skipped), dataset=dataset).order_by("rank")[:count]


@prepared
def _unasked(
    dataset: int, skipper: int, start: int, *, count: int
) -> QuerySet[Item, tuple[int, int]]:
    queries = _of_same_group(dataset)
    items = Item.objects.visible().filter(
        ~Exists(queries.live() | queries.skipped().filter(user=skipper)),
        dataset=dataset,
        source=Item.Source.OPEN,
        group__gte=start,
    )
    return items.order_by("group").values_list("group", "id")[:count]


def _of_same_group(dataset: int) -> QueryQuerySet:
    return Query.objects.filter(dataset=dataset, group=OuterRef("group"))


@prepared
def _items(ids: list[int]) -> QuerySet[Item]:
    return Item.objects.filter(pk__in=ids)
