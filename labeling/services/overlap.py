"""Second opinions: which items get one, and what they say about how consistent people are."""

from dataclasses import dataclass

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from labeling.models import Answer, Dataset, Query, User
from labeling.services.queries import SECOND_OPINION_RANK
from sslcore.crowd.noise import too_noisy

State = Query.State
# The overview asks on every refresh, and these settle the rate to about 1%.
LATEST_PAIRS = 2_000


@dataclass(frozen=True)
class Disagreement:
    """On items that were drawn at random and answered blind by two people."""

    pairs: int
    differ: int
    advice: str = ""
    """For the owner, if people disagree significantly more than the target allows."""
    suggested_target: float | None = None

    @property
    def rate(self) -> float | None:
        return self.differ / self.pairs if self.pairs else None


def after_answer(dataset: Dataset, query: Query, user: User) -> None:
    """Queue a second opinion if one is due. The caller locks and saves.

    A due one waits a while for an item that was drawn at random, because the learner's own
    choices are the hardest items and would make people look less consistent than they are.
    """
    if query.first_by_id or not dataset.overlap:
        return
    dataset.overlap_owed = round(dataset.overlap_owed + dataset.overlap, 9)
    at_random = not query.suggestions and query.reason != Query.Reason.DUEL
    if dataset.overlap_owed < (1 if at_random else 2 - dataset.overlap):
        return
    if not dataset.members.exclude(user=user).exists():
        dataset.overlap_owed = 0
    elif not query.item.synthetic:
        dataset.overlap_owed -= 1
        earlier = dataset.queries.second_opinions().filter(item=query.item_id)
        if not earlier.exclude(state=State.LAPSED).exists():
            dataset.queries.create(
                item_id=query.item_id,
                group=query.group,
                reason=Query.Reason.SECOND_OPINION,
                rank=SECOND_OPINION_RANK,
                first_by=user,
            )


def after_undo(dataset: Dataset, query: Query) -> None:
    """A second opinion that nobody has been given yet waits for the new first one."""
    if not query.first_by_id:
        waiting = dataset.queries.second_opinions().filter(group=query.group, state=State.WAITING)
        dataset.overlap_owed += waiting.delete()[0] - dataset.overlap


def disagreement(dataset: Dataset) -> Disagreement:
    """One indexed read of the latest second opinions. As in an audit, corrections are left out."""
    label = Coalesce("label__merged_into", "label", 0, output_field=Answer._meta.pk)
    first = dataset.answers.filter(group=OuterRef("group"), how=Answer.How.BLIND, undone_at=None)
    first = first.exclude(query__reason=Query.Reason.DUEL).exclude(author=OuterRef("author"))
    second = dataset.answers.filter(how=Answer.How.SECOND, undone_at=None).order_by("-id")
    said = second.values_list(label, Subquery(first.order_by("id").values_list(label)[:1]))
    differs = [one != other for one, other in said[:LATEST_PAIRS] if other is not None]
    pairs, differ = len(differs), sum(differs)
    return Disagreement(pairs, differ, *too_noisy(pairs, differ, dataset.target) or ())
