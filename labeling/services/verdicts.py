"""Which label a group's answers add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import QuerySet

from labeling.models import Answer, Dataset
from labeling.models.answers import AnswerQuerySet
from labeling.prepared import prepared

How = Answer.How
# A user's id, or a name from another tool.
Voter = int | str


class Said(NamedTuple):
    label: int | None
    id: int
    item: int
    how: str
    author: int | None
    author_name: str

    @property
    def voter(self) -> Voter:
        """An import's author only brought the file."""
        return self.author_name if self.how == How.IMPORTED else self.author or ""


def said_by_group(answers: AnswerQuerySet) -> dict[int, list[Said]]:
    return _by_group(_rows(answers))


class Verdict:
    """Each person has one vote, their latest label, and any label beats "can't tell".

    A reviewer's decision outranks all votes, earlier or later. A bulk label replaces what came
    before it, and gives way to anyone who then looks at the item itself. Identical rows that were
    imported with different labels each keep their own, until a person answers for the group.
    """

    def __init__(self, answers: Sequence[Said]) -> None:
        self.votes: dict[Voter, Said] = {}
        self.reviewed = False
        self.consensus: int | None = None
        """Set it to weigh the votes; until then the most, and then the earliest, win."""
        self._given: int | None = None
        self._own: dict[int, int] = {}
        self._by_hand = False
        for said in answers:
            self._add(said)

    @property
    def in_conflict(self) -> bool:
        return not self.reviewed and len(self.tally) > 1

    @property
    def tally(self) -> Counter[int | None]:
        return Counter(vote.label for vote in self.votes.values())

    @property
    def basis(self) -> int:
        """Changes with the votes, so it tells whether a stored consensus is of these."""
        return sum(vote.id for vote in self.votes.values())

    @property
    def label(self) -> int | None:
        if self.reviewed or not self.votes:
            return self._given
        tally = self.tally
        return self.consensus if self.consensus in tally else tally.most_common(1)[0][0]

    def label_of(self, item: int) -> int | None:
        return self._own.get(item, self.label)

    def _add(self, said: Said) -> None:
        if said.how in (How.REVIEWED, How.BULK):
            self._given, self._own, self._by_hand = said.label, {}, True
            self.reviewed = said.how == How.REVIEWED
            if not self.reviewed:
                self.votes = {}
        elif said.label is None:
            if said.how == How.CORRECTED:
                self.votes.pop(said.voter, None)
        elif said.how == How.IMPORTED and not said.voter:
            self._own[said.item] = said.label
            self._given = self._given if self._by_hand else said.label
        else:
            self.votes[said.voter] = said
            if self.reviewed:
                return
            if said.how == How.IMPORTED and len(self.votes) == 1:
                self._own[said.item] = said.label
            else:
                self._own = {}


def verdicts_of(dataset: Dataset, groups: list[int]) -> dict[int, Verdict]:
    """Of those groups that have an answer in force."""
    said = _by_group(_rows_of_groups(dataset.pk, groups))
    return {group: Verdict(answers) for group, answers in said.items()}


@prepared
def _rows_of_groups(dataset: int, groups: list[int]) -> QuerySet[Answer, tuple[Any, ...]]:
    return _rows(Answer.objects.in_force().filter(dataset=dataset, group__in=groups))


def _rows(answers: AnswerQuerySet) -> QuerySet[Answer, tuple[Any, ...]]:
    return answers.order_by().said(*Said._fields[1:], "group")


def _by_group(rows: Iterable[tuple[Any, ...]]) -> dict[int, list[Said]]:
    """Oldest first. Sorted here, since SQLite would scan the whole data set to spare a sort."""
    said = defaultdict(list)
    for *fields, group in sorted(rows, key=itemgetter(1)):
        said[group].append(Said(*fields))
    return dict(said)
