"""How much each item is worth asking about, from 0 to 1, before diversity is considered."""

import numpy as np
from scipy.special import entr


def least_confident(proba: np.ndarray) -> np.ndarray:
    return 1 - proba.max(axis=1)


def margin(proba: np.ndarray) -> np.ndarray:
    """One minus the gap between the two likeliest classes."""
    if proba.shape[1] < 2:
        return np.zeros(len(proba))
    top = np.partition(proba, -2, axis=1)
    return 1 - top[:, -1] + top[:, -2]


def entropy(proba: np.ndarray) -> np.ndarray:
    return entr(proba).sum(axis=1) / np.log(max(2, proba.shape[1]))


def vote_entropy(votes: np.ndarray) -> np.ndarray:
    """The entropy of a committee's votes, given as members x items."""
    total = np.zeros(votes.shape[1])
    for vote in votes:
        total -= np.log((votes == vote).mean(axis=0))
    return total / len(votes) / np.log(max(2, len(votes)))
