"""What a person does with a query: answer, skip, undo. Each is safe to send twice."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from labeling.errors import Conflict, NotFound
from labeling.models import Answer, Dataset, Job, Query, User
from labeling.services import jobs
from labeling.services.access import locked
from labeling.services.classes import find_class
from labeling.services.labels import relabel
from labeling.services.queries import LEASE, release

State = Query.State


def answer_query(*, user: User, query_id: int, label: str | None) -> Answer:
    """Store the answer, even if the lease has run out. No label means "can't tell"."""
    with _own_query(user, query_id) as (dataset, query):
        chosen = None if label is None else find_class(dataset, label)
        if query.state == State.ANSWERED:
            earlier = query.answers.get(undone_at=None)
            if earlier.label != chosen:
                raise Conflict("This query already has another answer. Undo that one first.")
            return earlier
        answer = dataset.answers.create(
            item_id=query.item_id,
            group=query.group,
            label=chosen,
            how=Answer.How.SUGGESTED if query.suggestions else Answer.How.BLIND,
            author=user,
            query=query,
        )
        if query.state != State.LEASED:
            dataset.queries.waiting().filter(group=query.group).delete()
        query.state = State.ANSWERED
        query.save(update_fields=["state"])
        _answers_changed(dataset, query, +1)
        return answer


def skip_query(*, user: User, query_id: int) -> None:
    with _own_query(user, query_id) as (dataset, query):
        if query.state == State.ANSWERED:
            raise Conflict("This query is already answered. Undo that first.")
        release(query, State.SKIPPED)
        jobs.enqueue(dataset, Job.Kind.ROUND)


def undo_query(*, user: User, query_id: int) -> Query:
    """Take back the user's own answer or skip, and give them the query again."""
    with _own_query(user, query_id) as (dataset, query):
        if query.state in (State.ANSWERED, State.SKIPPED):
            undone = query.answers.filter(undone_at=None).update(undone_at=timezone.now())
            same = dataset.queries.filter(group=query.group)
            same.waiting().delete()
            query.state = State.LAPSED if same.leased().exists() else State.LEASED
            query.leased_until = timezone.now() + LEASE
            query.save(update_fields=["state", "leased_until"])
            _answers_changed(dataset, query, -undone)
        return query


@contextmanager
def _own_query(user: User, query_id: int) -> Iterator[tuple[Dataset, Query]]:
    mine = Query.objects.filter(pk=query_id, user=user)
    dataset = Dataset.objects.open_to(user).filter(pk__in=mine.values("dataset")).first()
    if dataset is None:
        raise NotFound("You were not given such a query.")
    with locked(dataset):
        yield dataset, mine.get()


def _answers_changed(dataset: Dataset, query: Query, added: int) -> None:
    relabel(dataset, [query.group])
    dataset.answer_count += added
    dataset.answers_version += 1
    dataset.save()
    jobs.enqueue(dataset, Job.Kind.ROUND)
