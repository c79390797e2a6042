"""The review queue: flags, conflicts and likely mistakes. It changes labels, never evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db import models
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling.errors import NotFound
from labeling.models import Answer, Dataset, Item, Job, User
from labeling.models.team import Doubt
from labeling.services import queries
from labeling.services.access import Role, author, locked, require
from labeling.services.answers import own_query
from labeling.services.audits import GATE_REASONS
from labeling.services.blindness import blindness_of
from labeling.services.classes import clean_text, find_class
from labeling.services.inserts import among
from labeling.services.labels import labels_changed, look_for_mistakes

Kind = Doubt.Kind
# With fewer, the other labels say too little about any one.
FEWEST_LABELS = 50
_PLACE = models.Case(*(models.When(kind=kind, then=at) for at, kind in enumerate(Kind.values)))


@dataclass(frozen=True)
class Case:
    """What a reviewer is shown of one item."""

    doubt: Doubt
    answers: list[Answer]
    flags: list[Doubt]


def flag_query(*, user: User, query_id: int, note: str = "") -> Doubt:
    """Ask a reviewer to look at its item. The query stays as it is, to answer or skip."""
    with own_query(user, query_id) as (dataset, query):
        return _flag(user, dataset, query.item, note)


def flag_item(*, user: User, dataset: Dataset, item_id: int, note: str = "") -> Doubt:
    require(user, dataset, Role.REVIEWER)
    with locked(dataset):
        return _flag(user, dataset, _item(dataset, item_id), note)


def review_queue(*, user: User, dataset: Dataset, kind: str | None = None) -> QuerySet[Doubt]:
    """One doubt an item: flags, then conflicts, then mistakes, each with the likeliest first.

    Held back for now are items that this reviewer or the gate waits to have answered blind, and
    likely mistakes that an audit may draw, since merely listing one tells the model's view of it.
    """
    require(user, dataset, Role.REVIEWER)
    doubts = dataset.doubts.open().filter(~Q(kind=Kind.MISTAKE) | Q(label=F("item__human_label")))
    if kind:
        doubts = doubts.filter(kind=kind)
    if dataset.audits.asking().exists():
        groups = np.fromiter(doubts.mistakes().values_list("group", flat=True), np.int64)
        drawable = np.intersect1d(groups, blindness_of(dataset).drawable).tolist()
        doubts = doubts.exclude(kind=Kind.MISTAKE, group__in=among(drawable))
    blind = Q(reason__in=GATE_REASONS) | Q(user=user, first_by__isnull=False)
    asked = dataset.queries.live().filter(blind).values("group")
    ranked = doubts.annotate(place=_PLACE)
    before = Q(place__lt=OuterRef("place")) | Q(place=OuterRef("place"), pk__lt=OuterRef("pk"))
    first = ranked.filter(~Exists(ranked.filter(before, group=OuterRef("group"))))
    shown = first.exclude(group__in=asked).order_by("place", "-chance", "id")
    return shown.select_related("item__human_label", "suggestion")


def queue_counts(*, user: User, dataset: Dataset) -> dict[str, int]:
    queue = review_queue(user=user, dataset=dataset).order_by()
    return dict.fromkeys(Kind.values, 0) | dict(queue.values_list("kind").annotate(Count("id")))


def cases_of(dataset: Dataset, doubts: Sequence[Doubt]) -> list[Case]:
    groups = [doubt.group for doubt in doubts]
    answers, flags = defaultdict(list), defaultdict(list)
    given = dataset.answers.in_force().filter(group__in=groups).order_by("group", "id")
    for answer in given.select_related("author", "label__merged_into"):
        answers[answer.group].append(answer)
    raised = dataset.doubts.open().flags().filter(group__in=groups)
    for flag in raised.select_related("author").order_by("id"):
        flags[flag.group].append(flag)
    return [Case(doubt, answers[doubt.group], flags[doubt.group]) for doubt in doubts]


def decide(*, user: User, dataset: Dataset, item_id: int, label: str | int | None) -> Answer:
    """Settle an item's label and close its doubts. Safe to send twice."""
    require(user, dataset, Role.REVIEWER)
    with locked(dataset):
        item = _item(dataset, item_id)
        chosen = None if label is None else find_class(dataset, label)
        decision = dataset.answers.standing().filter(group=item.group).last()
        same = (Answer.How.REVIEWED, user.pk, chosen and chosen.pk)
        doubts = dataset.doubts.open().filter(group=item.group)
        repeated = decision and (decision.how, decision.author_id, decision.label_id) == same
        # New doubts get a decision of their own, so that undoing it leaves the earlier one.
        if not decision or not repeated or doubts.exists():
            decision = dataset.answers.create(
                item=item,
                group=item.group,
                label=chosen,
                how=Answer.How.REVIEWED,
                author=author(user),
            )
            queries.withdraw(dataset, [item.group])
            labels_changed(dataset, [item.group])
            doubts.update(closed=True, decision=decision)
    return decision


def undo_decision(*, user: User, dataset: Dataset, answer_id: int) -> None:
    """Take back the user's own decision, and reopen what it closed. Safe to send twice."""
    require(user, dataset, Role.REVIEWER)
    with locked(dataset):
        mine = dataset.answers.filter(how=Answer.How.REVIEWED, author=author(user))
        decision = mine.filter(pk=answer_id).first()
        if decision is None:
            raise NotFound("You made no such decision.")
        if decision.undone_at is None:
            mine.filter(pk=answer_id).update(undone_at=timezone.now())
            decision.doubts.update(closed=False, decision=None)
            labels_changed(dataset, [decision.group])


def dismiss_flags(*, user: User, dataset: Dataset, item_id: int) -> None:
    """Close an item's flags and leave its label, or its lack of one, as it is."""
    require(user, dataset, Role.REVIEWER)
    with locked(dataset):
        dataset.doubts.flags().filter(group=_item(dataset, item_id).group).update(closed=True)


def request_check(*, user: User, dataset: Dataset) -> Job:
    require(user, dataset, Role.REVIEWER)
    with locked(dataset):
        return look_for_mistakes(dataset)


def _item(dataset: Dataset, item_id: int) -> Item:
    """Made-up rows count too: people answer and flag them."""
    known = Q(origin=None) | Q(origin__sequence__isnull=False)
    item = dataset.items.filter(known, pk=item_id).first()
    if item is None:
        raise NotFound("There is no such item.")
    return item


def _flag(user: User, dataset: Dataset, item: Item, note: str) -> Doubt:
    """A person has one open flag an item; another replaces its note."""
    mine = {"kind": Kind.FLAG, "group": item.group, "author": author(user)}
    flag = dataset.doubts.open().filter(**mine).last() or Doubt(dataset=dataset, item=item, **mine)
    flag.note = clean_text(note, "note")
    flag.save()
    return flag
