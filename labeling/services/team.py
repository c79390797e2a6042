"""How well people agree, and each person's speed, reliability and confusions."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

from django.db.models import Count, Max

from labeling.models import Answer, Dataset, User
from labeling.services.access import Role, require
from labeling.services.overlap import Disagreement, disagreement
from labeling.services.verdicts import Said, Verdict, Voter, said_by_group
from sslcore.crowd.agreement import krippendorff_alpha
from sslcore.crowd.consensus import Consensus, dawid_skene

How = Answer.How
# These keep a request short however much has been labelled.
LATEST_SHARED = 1_000
LATEST_TIMED = 200
# A longer gap between two answers is a break.
BREAK_SECONDS = 120
CONFUSIONS = 3
_ASKED = (How.BLIND, How.SUGGESTED, How.SECOND)
_INDEPENDENT = (*_ASKED, How.IMPORTED)


@dataclass(frozen=True)
class Confusion:
    said: str
    others: str
    count: int


@dataclass(frozen=True)
class Person:
    name: str
    imported: bool
    answers: int
    seconds: float | None
    shared: int
    agreement: float | None
    reliability: float | None
    confusions: list[Confusion]


@dataclass(frozen=True)
class Team:
    alpha: float | None
    shared: int
    disagreement: Disagreement
    people: list[Person]


def answered_twice(dataset: Dataset, latest: int | None = None) -> dict[int, list[Said]]:
    """The answers in force of the groups that have several personal ones."""
    personal = dataset.answers.personal().values("group")
    several = personal.alias(n=Count("id"), last=Max("id")).filter(n__gt=1)
    groups = several if latest is None else several.order_by("-last")[:latest]
    return said_by_group(dataset.answers.in_force().filter(group__in=groups))


def consensus_of(verdicts: dict[int, Verdict]) -> Consensus[int, Voter, int | None]:
    """Lone votes are left out: reviewers see only the doubtful ones, which is no fair sample."""
    known = {group: each.label for group, each in verdicts.items() if each.reviewed and each.label}
    votes = {
        group: {voter: vote.label for voter, vote in each.votes.items()}
        for group, each in verdicts.items()
        if len(each.votes) > 1
    }
    return dawid_skene(votes, known)


def team_of(*, user: User, dataset: Dataset) -> Team:
    """Agreement is between first answers: a correction may have been made after comparing."""
    require(user, dataset, Role.REVIEWER)
    said = answered_twice(dataset, LATEST_SHARED)
    verdicts = {group: Verdict(answers) for group, answers in said.items()}
    shared = {group: first for group in said if len(first := _first_labels(said[group])) > 1}
    agreed: defaultdict[Voter, list[float]] = defaultdict(list)
    confused: defaultdict[Voter, Counter[tuple[int, int]]] = defaultdict(Counter)
    for group, labels in shared.items():
        tally, verdict = Counter(labels.values()), verdicts[group]
        for voter, label in labels.items():
            others = tally - Counter([label])
            agreed[voter].append(others[label] / others.total())
            settled = (verdict.reviewed and verdict.label) or others.most_common(1)[0][0]
            if settled != label:
                confused[voter][label, settled] += 1

    reliability = consensus_of(verdicts).reliability
    names = dict(dataset.classes.values_list("id", "name"))
    people = [
        Person(
            name=name,
            imported=isinstance(voter, str),
            answers=count,
            seconds=None if isinstance(voter, str) else _seconds(dataset, voter),
            shared=len(agreed[voter]),
            agreement=fmean(agreed[voter]) if agreed[voter] else None,
            reliability=reliability.get(voter),
            confusions=[
                Confusion(names[mine], names[theirs], times)
                for (mine, theirs), times in confused[voter].most_common(CONFUSIONS)
            ],
        )
        for voter, name, count in _voters(dataset)
    ]
    alpha = krippendorff_alpha(labels.values() for labels in shared.values())
    return Team(alpha, len(shared), disagreement(dataset), people)


def _first_labels(answers: list[Said]) -> dict[Voter, int]:
    labels: dict[Voter, int] = {}
    for said in answers:
        if said.how in _INDEPENDENT and said.voter and said.label:
            labels.setdefault(said.voter, said.label)
    return labels


def _voters(dataset: Dataset) -> list[tuple[Voter, str, int]]:
    """With their names and numbers of answers, the busiest first. Former members are included."""
    answers = dataset.answers.personal().standing().order_by()
    asked = answers.filter(query__isnull=False, author__isnull=False)
    named = answers.filter(query=None)
    voters: list[tuple[Voter, str, int]] = [
        *asked.values_list("author", "author__username").annotate(Count("id")),
        *((name, name, n) for name, n in named.values_list("author_name").annotate(Count("id"))),
    ]
    return sorted(voters, key=lambda voter: (-voter[2], voter[1]))


def _seconds(dataset: Dataset, author: int) -> float | None:
    mine = dataset.answers.filter(author=author, how__in=_ASKED).order_by("-id")
    times = mine.values_list("created_at", flat=True)[:LATEST_TIMED]
    gaps = [(later - earlier).total_seconds() for later, earlier in pairwise(times)]
    working = [gap for gap in gaps if gap < BREAK_SECONDS]
    return median(working) if working else None
