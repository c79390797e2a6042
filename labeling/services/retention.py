"""Forgetting old rounds, so that a data set that learns for years takes no more room for it."""

from labeling.models import Audit, Dataset

# The latest rounds all stay. Of the others, about so many stay, spread evenly over the answers.
LATEST, OLDER = 20, 80


def thin_out(dataset: Dataset) -> None:
    """A round that froze a batch stays, as does all that a certificate rests on."""
    rounds = list(dataset.rounds.values_list("id", "answer_count"))
    if len(rounds) <= LATEST + 2 * OLDER + dataset.audits.count():
        return
    older = rounds[:-LATEST]
    stretch = max(answers for _, answers in older) // OLDER + 1
    kept = {answers // stretch: number for number, answers in older}.values()
    last_good = dataset.rounds.succeeded().values_list("id", flat=True).last()
    needless = dataset.rounds.filter(pk__lte=older[-1][0]).exclude(pk__in=[*kept, last_good or 0])
    needless.exclude(pk__in=dataset.audits.values("round")).delete()
    # An audit that led to no certificate keeps its findings, but not its batch.
    failed = dataset.audits.filter(state=Audit.State.ENDED, certificate=None)
    failed.filter(round__lte=older[-1][0]).update(frozen=b"")
