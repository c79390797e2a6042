"""Each item's current label, derived from its group's answers, and the data set's counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from django.db.models import Count, QuerySet

from labeling.models import Answer, Dataset, Item

T = TypeVar("T")
Source = Item.Source

# Well under the 32,766 parameters of one SQLite statement.
CHUNK = 2_000


class Said(NamedTuple):
    item: int
    label: int | None
    how: str


def chunks(values: Iterable[T]) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, CHUNK)):
        yield chunk


def relabel(dataset: Dataset, groups: Iterable[int]) -> None:
    """Bring these groups' items in line with their answers. The caller locks and saves."""
    for chunk in chunks(groups):
        said: defaultdict[int, list[Said]] = defaultdict(list)
        answers = dataset.answers.in_force().filter(group__in=chunk)
        for label, group, item, how in answers.said("group", "item", "how"):
            said[group].append(Said(item, label, how))
        deciders = {group: _Decider(answers) for group, answers in said.items()}

        changes: defaultdict[tuple[Source, int | None], list[int]] = defaultdict(list)
        moved: Counter[str] = Counter()
        items = dataset.items.visible().filter(group__in=chunk)
        fields = items.values_list("id", "group", "source", "human_label", "certificate")
        for item, group, old_source, old_label, certificate in fields:
            if group in deciders:
                label = deciders[group].label_of(item)
                source = Source.UNCLEAR if label is None else Source.HUMAN
            else:
                label, source = None, Source.ACCEPTED if certificate else Source.OPEN
            if (source, label) != (old_source, old_label):
                changes[source, label].append(item)
                moved[source] += 1
                moved[old_source] -= 1
        for (source, label), ids in changes.items():
            for part in chunks(ids):
                Item.objects.filter(pk__in=part).update(source=source, human_label=label)
        _count(dataset, moved)


def recount(dataset: Dataset) -> None:
    """Count afresh, after a change to many items at once. The caller locks and saves."""
    dataset.item_count = dataset.human_count = dataset.accepted_count = dataset.unclear_count = 0
    count_in(dataset, dataset.items.visible())


def count_in(dataset: Dataset, items: QuerySet[Item]) -> None:
    """Add newly visible items to the counts. The caller locks and saves."""
    sources = Counter(dict(items.values_list("source").annotate(Count("id"))))
    dataset.item_count += sources.total()
    _count(dataset, sources)


def _count(dataset: Dataset, moved: Counter[str]) -> None:
    dataset.human_count += moved[Source.HUMAN]
    dataset.accepted_count += moved[Source.ACCEPTED]
    dataset.unclear_count += moved[Source.UNCLEAR]


class _Decider:
    """The latest answer decides for the whole group, and any label beats "can't tell".

    Identical rows that were imported with different labels each keep their own, until a person
    answers for the group.
    """

    def __init__(self, answers: Sequence[Said]) -> None:
        self.shared: int | None = None
        self.own: dict[int, int] = {}
        asked = False
        for item, label, how in answers:
            if label is None:
                continue
            if how == Answer.How.IMPORTED:
                self.own[item] = label
                self.shared = self.shared if asked else label
            else:
                self.shared, self.own, asked = label, {}, True

    def label_of(self, item: int) -> int | None:
        return self.own.get(item, self.shared)
