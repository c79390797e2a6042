"""What a person does with a query: answer, skip, undo. Each is safe to send twice."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q, QuerySet
from django.utils import timezone

from labeling.errors import Conflict, NotFound
from labeling.models import Answer, Dataset, Job, Query, User
from labeling.models.answers import QueryQuerySet
from labeling.prepared import prepared
from labeling.services import jobs, overlap
from labeling.services.access import role_of, writing
from labeling.services.blindness import blindness_of
from labeling.services.classes import find_class
from labeling.services.labels import forget_doubts, labels_changed
from labeling.services.queries import hand_out, release

How = Answer.How
State = Query.State


def answer_query(*, user: User, query_id: int, label: str | int | None) -> Answer:
    """Store the answer, even if the lease has run out. No label means "can't tell"."""
    with own_query(user, query_id) as (dataset, query):
        chosen = None if label is None else find_class(dataset, label)
        if query.state == State.ANSWERED:
            earlier = query.answers.get(undone_at=None)
            if earlier.label_name != (chosen and chosen.name):
                raise Conflict("This query already has another answer. Undo that one first.")
            return earlier
        how = How.SUGGESTED if query.suggestions else How.BLIND
        answer = Answer.objects.create(
            dataset=dataset,
            item_id=query.item_id,
            group=query.group,
            label=chosen,
            how=How.SECOND if query.first_by_id else how,
            author=user,
            query=query,
        )
        if query.state != State.LEASED:
            _drop_copy(dataset, query)
        query.state = State.ANSWERED
        query.save(update_fields=["state"])
        overlap.after_answer(dataset, query, user)
        dataset.answer_count += 1
        labels_changed(dataset, [query.group])
        return answer


def skip_query(*, user: User, query_id: int) -> None:
    with own_query(user, query_id) as (dataset, query):
        if query.state == State.ANSWERED:
            raise Conflict("This query is already answered. Undo that first.")
        release(query, State.SKIPPED)
        jobs.enqueue(dataset, Job.Kind.ROUND)


def undo_query(*, user: User, query_id: int) -> Query:
    """Take back the user's own answer, with its corrections, or skip; give them the query again.

    If its item is wanted elsewhere by now, they can still answer it, but it comes without a lease
    and without its suggestions.
    """
    with own_query(user, query_id) as (dataset, query):
        if query.state == State.ANSWERED:
            _take_back(dataset, query)
        if query.state in (State.ANSWERED, State.SKIPPED):
            if _wanted_elsewhere(dataset, query):
                query.state = State.LAPSED
                query.save(update_fields=["state"])
            else:
                _drop_copy(dataset, query)
                hand_out([query], user, timezone.now())
            labels_changed(dataset, [query.group])
        if query.state != State.LEASED:
            query.suggestions = []
        return query


@contextmanager
def own_query(user: User, query_id: int) -> Iterator[tuple[Dataset, Query]]:
    """As `access.locked`, but one read both finds the data set and locks it."""
    with writing():
        found = _locked_for(query_id, user.pk)
        # The query is read again, since it may have changed or gone while the lock was awaited.
        if not (found and role_of(user, found[0]) and (queries := _query(query_id))):
            raise NotFound("You were not given such a query.")
        queries[0].dataset = found[0]
        yield found[0], queries[0]


@prepared
def _locked_for(query: int, user: int) -> QuerySet[Dataset]:
    found = Dataset.objects.filter(queries=query, queries__user=user)
    return found.select_for_update(no_key=True, of=["self"])


@prepared
def _query(pk: int) -> QuerySet[Query]:
    return Query.objects.filter(pk=pk)


def _take_back(dataset: Dataset, query: Query) -> None:
    answer = query.answers.get(undone_at=None)
    since = dataset.answers.filter(group=query.group, pk__gte=answer.pk, undone_at=None)
    # A fresh answer would no longer be blind, and would change the evidence only where it differs.
    if since.filter(how=How.REVIEWED).exists():
        raise Conflict("A reviewer has decided this item, so your answer can no longer be undone.")
    mine = since.filter(Q(pk=answer.pk) | Q(how=How.CORRECTED, author=query.user_id))
    mine.update(undone_at=timezone.now())
    dataset.answer_count -= 1
    overlap.after_undo(dataset, query)
    forget_doubts(dataset, [query.group])


def _wanted_elsewhere(dataset: Dataset, query: Query) -> bool:
    """In other hands, or due for a blind answer that a query with suggestions cannot give."""
    if _like(dataset, query).leased().exists():
        return True
    if not query.suggestions:
        return False
    blindness = blindness_of(dataset)
    return query.group in blindness.asked_blind or query.group in blindness.drawable


def _drop_copy(dataset: Dataset, query: Query) -> None:
    _like(dataset, query).filter(state=State.WAITING).delete()


def _like(dataset: Dataset, query: Query) -> QueryQuerySet:
    """The queries for the same opinion, first or second, on the same group."""
    return dataset.queries.filter(group=query.group, first_by=query.first_by_id)
