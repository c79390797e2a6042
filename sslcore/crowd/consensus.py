"""Each item's likeliest class, from the votes of people who differ in how reliable they are.

Dawid and Skene (1979): every person has a confusion matrix, and expectation-maximisation fits the
matrices and the items' classes in turn. It assumes that people err independently, given the class.

Departures, because most teams give two votes an item and have many classes:
- Each row of a matrix gets one extra vote, spread by its person's overall accuracy.
- With fewer votes than the matrices have cells, a vote would only vouch for itself there. Each
  person then has just that overall accuracy, with errors spread evenly.
- Only a class that was voted for, or is known, can win. Memory then grows with the votes alone.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item", bound=Hashable)
Person = TypeVar("Person", bound=Hashable)
Label = TypeVar("Label", bound=Hashable)

# A person's overall accuracy starts from this many votes at the team's.
_PULL = 4
_STEPS = 100
_SETTLED = 1e-4


@dataclass(frozen=True)
class Consensus(Generic[Item, Person, Label]):
    labels: dict[Item, Label]
    chances: dict[Item, float]
    """That the item's label is right."""
    reliability: dict[Person, float]
    """The estimated share of the person's votes that are right."""


def dawid_skene(
    votes: Mapping[Item, Mapping[Person, Label]], known: Mapping[Item, Label] | None = None
) -> Consensus[Item, Person, Label]:
    """`known` classes are kept, and show whom to trust. A tie goes to the item's first vote."""
    known = known or {}
    people: dict[Person, int] = {}
    classes: dict[Label, int] = {}
    # An option is a class that an item may have; a link pairs it with one of the item's votes.
    options: list[tuple[Item, Label]] = []
    option_rows, link_rows = [], []
    for at, (item, cast) in enumerate(votes.items()):
        numbered = [(_number(people, who), _number(classes, what)) for who, what in cast.items()]
        for label in [known[item]] if item in known and cast else dict.fromkeys(cast.values()):
            link_rows += [(len(options), *vote) for vote in numbered]
            option_rows.append((at, _number(classes, label)))
            options.append((item, label))
    if not options:
        return Consensus({}, {}, {})

    sparse = sum(map(len, votes.values())) < len(people) * len(classes) ** 2
    chance, accuracy = _fit(
        np.array(option_rows), np.array(link_rows), max(len(classes), 2), sparse
    )
    labels: dict[Item, Label] = {}
    chances: dict[Item, float] = {}
    for (item, label), share in zip(options, chance.tolist(), strict=True):
        if share > chances.get(item, 0) + _SETTLED:
            labels[item], chances[item] = label, share
    return Consensus(labels, chances, dict(zip(people, accuracy.tolist(), strict=True)))


def _fit(
    options: np.ndarray, links: np.ndarray, classes: int, sparse: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each option's chance and each person's accuracy."""
    item, label = options.T
    option, person, said = links.T
    right = said == label[option]
    row = np.unique(person * classes + label[option], return_inverse=True)[1]
    cell = np.unique(row * classes + said, return_inverse=True)[1]

    chance = _normalised(np.log(np.bincount(option, right) + 1e-9), item)
    for _ in range(_STEPS):
        weight = chance[option]
        team = (weight @ right + 1) / (weight.sum() + 2)
        accuracy = np.bincount(person, weight * right) + _PULL * team
        accuracy /= np.bincount(person, weight) + _PULL
        confusion = np.where(right, accuracy[person], (1 - accuracy[person]) / (classes - 1))
        if not sparse:
            confusion += np.bincount(cell, weight)[cell]
            confusion /= np.bincount(row, weight)[row] + 1
        prior = np.bincount(label, chance)[label] + 1
        before = chance
        chance = _normalised(np.log(prior) + np.bincount(option, np.log(confusion)), item)
        if np.abs(chance - before).max() < _SETTLED:
            break
    return chance, accuracy


def _normalised(scores: np.ndarray, item: np.ndarray) -> np.ndarray:
    top = np.full(item[-1] + 1, -np.inf)
    np.maximum.at(top, item, scores)
    weights = np.exp(scores - top[item])
    return weights / np.bincount(item, weights)[item]


def _number(numbers: dict[Label, int], key: Label) -> int:
    return numbers.setdefault(key, len(numbers))
