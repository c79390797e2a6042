"""A person's own past work: their answers, their corrections, and what they skipped."""

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from labeling.errors import Conflict, NotFound
from labeling.models import Answer, Dataset, Item, Query, User
from labeling.services import review
from labeling.services.access import Role, locked, require, role_of
from labeling.services.classes import find_class
from labeling.services.labels import forget_doubts, labels_changed

How = Answer.How


def own_answers(*, user: User, dataset: Dataset) -> QuerySet[Answer]:
    """The user's answers to queries, latest first. None of it tells what anyone else said.

    `latest` is the id of the answer that now speaks for the user: this one, or its correction.
    """
    require(user, dataset, Role.ANNOTATOR)
    mine = dataset.answers.filter(author=user, undone_at=None).order_by("-id")
    since = mine.filter(group=OuterRef("group"), pk__gt=OuterRef("pk"))
    corrections = since.filter(how__in=[How.CORRECTED, How.REVIEWED]).values("pk")
    asked = mine.filter(query__isnull=False).select_related("item", "label__merged_into")
    return asked.annotate(latest=Coalesce(Subquery(corrections[:1]), "pk"))


def with_corrections(answers: list[Answer]) -> list[tuple[Answer, Answer]]:
    """Each of `own_answers` with its latest."""
    ids = [answer.latest for answer in answers]  # type: ignore[attr-defined]
    latest = Answer.objects.select_related("label__merged_into").in_bulk(ids)
    return [(answer, latest[pk]) for answer, pk in zip(answers, ids, strict=True)]


def correct_answer(
    *, user: User, dataset: Dataset, answer_id: int, label: str | int | None
) -> tuple[Answer, Answer]:
    """Supersede the user's answer, and give it with its correction. Safe to send twice.

    It changes the label and never an audit's evidence: by now the person may know the model's
    guess, and would correct only the answers that differ from it.
    """
    with locked(dataset):
        found = own_answers(user=user, dataset=dataset).filter(pk=answer_id).first()
        if found is None:
            raise NotFound("You gave no such answer, or undid it.")
        chosen = None if label is None else find_class(dataset, label)
        ((_, latest),) = with_corrections([found])
        if latest.label_name == (chosen and chosen.name):
            return found, latest
        group = dataset.answers.in_force().filter(group=found.group)
        if group.filter(how=How.REVIEWED).exists():
            if role_of(user, dataset) == Role.ANNOTATOR:
                raise Conflict("A reviewer has decided this item. Flag it if you disagree.")
            return found, review.decide(
                user=user, dataset=dataset, item_id=found.item_id, label=label
            )
        correction = dataset.answers.create(
            item_id=found.item_id, group=found.group, label=chosen, how=How.CORRECTED, author=user
        )
        forget_doubts(dataset, [found.group])
        labels_changed(dataset, [found.group])
        return found, correction


def skipped_queries(*, user: User, dataset: Dataset) -> QuerySet[Query]:
    """Each open item's latest skip: the user's own or, for a reviewer, anyone's.

    The user can answer one of their own as any other query.
    """
    require(user, dataset, Role.ANNOTATOR)
    skips = dataset.queries.skipped().filter(item__source=Item.Source.OPEN)
    if role_of(user, dataset) == Role.ANNOTATOR:
        skips = skips.filter(user=user)
    later = skips.filter(item=OuterRef("item"), pk__gt=OuterRef("pk"))
    real = skips.filter(~Exists(later), item__origin__isnull=False)
    return real.select_related("item", "user").order_by("-id")
