"""The queue: workers fill it, people lease from it. No ranking happens here."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput, Conflict
from labeling.models import Audit, Dataset, Item, Query, User
from labeling.models.answers import QueryQuerySet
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
            elif query.leased_until and query.leased_until < now:
                release(query, State.LAPSED)
            else:
                elsewhere += 1
        room, second_opinions = _allowance(dataset, count, elsewhere)
        held = held[:room]
        offered = dataset.queries.waiting()
        if second_opinions:
            offered = dataset.queries.filter(state=State.WAITING).exclude(first_by=user)
        held += _take(dataset, offered, room - len(held), unless_skipped_by=user)
        if skipped and not held:
            held = _take(dataset, offered, room, unless_skipped_by=None)
        hand_out(held, user, now)
    return held


def hand_out(queries: Sequence[Query], user: User, now: datetime) -> None:
    """Start or renew the user's leases. Call with the data set locked."""
    by_end = defaultdict(list)
    for query in queries:
        query.state, query.user, query.leased_at = State.LEASED, user, now
        query.leased_until = now + (DRAW_LEASE if query.reason in GATE_REASONS else LEASE)
        by_end[query.leased_until].append(query.pk)
    for end, ids in by_end.items():
        Query.objects.filter(pk__in=ids).update(
            state=State.LEASED, user=user, leased_at=now, leased_until=end
        )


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


def _allowance(dataset: Dataset, count: int, elsewhere: int) -> tuple[int, bool]:
    """How many queries the budget lets one person hold, and whether second opinions may be among
    them: not while an audit counts on the budget, nor if it only just covers the open items."""
    if dataset.answers_left is None:
        return count, True
    asking = set(dataset.audits.asking().values_list("state", flat=True))
    if Audit.State.RECHECKING in asking:
        return count, False
    spare = dataset.answers_left - dataset.open_count
    tight = dataset.open_count > 0 and 0 <= spare < count + elsewhere
    return min(count, max(dataset.answers_left - elsewhere, 0)), not asking and not tight


def _take(
    dataset: Dataset, offered: QueryQuerySet, count: int, *, unless_skipped_by: User | None
) -> list[Query]:
    """The head of the queue, then open items in a random order, so that nobody waits."""
    if not count:
        return []
    wanted = Q()
    if unless_skipped_by:
        passed = dataset.queries.skipped().filter(user=unless_skipped_by)
        wanted = ~Q(group__in=passed.values("group"))
    taken = list(offered.filter(wanted).select_related("item").order_by("rank")[:count])
    # In a stream, the rounds alone choose which arrivals are worth a question.
    if len(taken) == count or (dataset.stream_rate and dataset.rounds.succeeded().exists()):
        return taken
    items = dataset.items.visible().filter(wanted, source=Item.Source.OPEN).order_by("group")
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
