"""Each item's likeliest class, from the votes of people who differ in how reliable they are.

Dawid and Skene (1979): every person has a confusion matrix, and expectation-maximisation fits the
matrices and the items' classes in turn. It assumes that people err independently, given the class.

Departures, because most teams give two votes an item and have many classes:
- A person's matrix is pulled toward their overall accuracy, with errors spread as the team's are.
  The strength of the pull is the one under which the votes best predict each other.
- A vote is weighed by a matrix fitted to the other items, so that it cannot vouch for itself.
- Only a class that was voted for, or is known, can win. Memory then grows with the votes alone.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item", bound=Hashable)
Person = TypeVar("Person", bound=Hashable)
Label = TypeVar("Label", bound=Hashable)

# How many votes a pull is worth: those tried for a matrix's rows, and that for the figures behind.
ROW_PULLS = 2.0 ** np.arange(-1, 7)
PULL = 4.0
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

    chance, accuracy = _fit(np.array(option_rows), np.array(link_rows), max(len(classes), 2))
    labels: dict[Item, Label] = {}
    chances: dict[Item, float] = {}
    for (item, label), share in zip(options, chance.tolist(), strict=True):
        if share > chances.get(item, 0) + _SETTLED:
            labels[item], chances[item] = label, share
    return Consensus(labels, chances, dict(zip(people, accuracy.tolist(), strict=True)))


def _fit(options: np.ndarray, links: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each option's chance and each person's accuracy."""
    item, label = options.T
    option, person, said = links.T
    right = said == label[option]
    row = np.unique(person * classes + label[option], return_inverse=True)[1]
    cell = np.unique(row * classes + said, return_inverse=True)[1]
    confusion = np.unique(label[option] * classes + said, return_inverse=True)[1]

    chance = _normalised(np.log(np.bincount(option, right) + 1e-9), item)
    for _ in range(_STEPS):
        weight = chance[option]
        team = (weight @ right + 1) / (weight.sum() + 2)
        accuracy = np.bincount(person, weight * right) + PULL * team
        accuracy /= np.bincount(person, weight) + PULL
        spread = _of_others(weight * ~right, confusion) + PULL / (classes - 1)
        spread /= _of_others(weight * ~right, label[option]) + PULL
        expected = np.where(right, accuracy[person], (1 - accuracy[person]) * spread)
        alike, all_ = _of_others(weight, cell), _of_others(weight, row)
        tried = (np.log((alike + pull * expected) / (all_ + pull)) for pull in ROW_PULLS)
        evidence = max(tried, key=lambda each: weight @ each)
        prior = _of_others(chance, label) + 1
        fresh = _normalised(np.log(prior) + np.bincount(option, evidence), item)
        if np.abs(fresh - chance).max() < _SETTLED:
            break
        chance = (chance + fresh) / 2  # Whole steps can swing between two states for ever.
    return chance, accuracy


def _of_others(weights: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    return np.maximum(np.bincount(kinds, weights)[kinds] - weights, 0)


def _normalised(scores: np.ndarray, item: np.ndarray) -> np.ndarray:
    top = np.full(item[-1] + 1, -np.inf)
    np.maximum.at(top, item, scores)
    weights = np.exp(scores - top[item])
    return weights / np.bincount(item, weights)[item]


def _number(numbers: dict[Label, int], key: Label) -> int:
    return numbers.setdefault(key, len(numbers))
