"""Each item's current label, derived from its group's answers, and the data set's counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db.models import Count, QuerySet

from labeling.models import Dataset, Item, Job
from labeling.models.team import Doubt
from labeling.prepared import prepared
from labeling.services import jobs
from labeling.services.verdicts import Verdict, verdicts_of

T = TypeVar("T")
Source = Item.Source

# Well under the 32,766 parameters of one SQLite statement.
CHUNK = 2_000
_KEPT_IN_STEP = (
    "human_count",
    "accepted_count",
    "unclear_count",
    "answer_count",
    "answers_version",
    "overlap_owed",
)


def chunks(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def relabel(dataset: Dataset, groups: Iterable[int]) -> None:
    """Bring these groups' items in line with their answers. The caller locks and saves."""
    for chunk in chunks(groups):
        verdicts = verdicts_of(dataset, chunk)
        if conflicts := {group: each for group, each in verdicts.items() if each.in_conflict}:
            _weigh(dataset, conflicts)

        changes: defaultdict[tuple[Source, int | None], list[int]] = defaultdict(list)
        moved: Counter[str] = Counter()
        for item, group, old_source, old_label, certificate in _items(dataset.pk, chunk):
            if group in verdicts:
                label = verdicts[group].label_of(item)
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
        dataset.human_count += moved[Source.HUMAN]
        dataset.accepted_count += moved[Source.ACCEPTED]
        dataset.unclear_count += moved[Source.UNCLEAR]


def current_labels(dataset: Dataset) -> dict[int, int]:
    """Each labelled group's class id: what people settled on, and so what the learner trains on.

    Where identical rows were imported with different labels, it is that of the most rows.
    """
    human = dataset.items.visible().filter(source=Source.HUMAN)
    counted = human.values_list("group", "human_label").annotate(rows=Count("id"))
    labels = {group: label for group, label, _ in counted.order_by("rows", "human_label")}
    # Made-up rows store no label, so that no count or export can pick one up.
    for chunk in chunks(dataset.items.made_up().values_list("group", flat=True)):
        verdicts = verdicts_of(dataset, chunk)
        labels |= {group: each.label for group, each in verdicts.items() if each.label}
    return labels


def labels_changed(dataset: Dataset, groups: Sequence[int]) -> None:
    """Relabel after answers came or went, save, and have it retrained. The caller locks."""
    was_open = dataset.open_count
    relabel(dataset, groups)
    dataset.answers_version += len(groups)
    if was_open and not dataset.open_count:  # No round follows that could ask for this.
        look_for_mistakes(dataset)
    dataset.save(update_fields=_KEPT_IN_STEP)
    jobs.enqueue(dataset, Job.Kind.ROUND)


def forget_doubts(dataset: Dataset, groups: Iterable[int]) -> None:
    """Drop what the job found about answers that have since been replaced. Flags stay."""
    for chunk in chunks(groups):
        dataset.doubts.open().filter(group__in=chunk).exclude(kind=Doubt.Kind.FLAG).delete()


def look_for_mistakes(dataset: Dataset) -> Job:
    """However few answers have changed. Call with the data set locked."""
    dataset.checked = {}
    dataset.save(update_fields=["checked"])
    return jobs.enqueue(dataset, Job.Kind.REVIEW)


@prepared
def _items(dataset: int, groups: list[int]) -> QuerySet[Item, tuple[Any, ...]]:
    items = Item.objects.visible().filter(dataset=dataset, group__in=groups)
    return items.values_list("id", "group", "source", "human_label", "certificate")


def _weigh(dataset: Dataset, conflicts: dict[int, Verdict]) -> None:
    """Give each its stored consensus, and have that worked out where it is missing or stale."""
    stored = dataset.doubts.conflicts().filter(group__in=list(conflicts))
    for group, label, basis in stored.values_list("group", "label", "basis"):
        if basis == conflicts[group].basis:
            conflicts[group].consensus = label
    if any(verdict.consensus is None for verdict in conflicts.values()):
        jobs.enqueue(dataset, Job.Kind.REVIEW)
