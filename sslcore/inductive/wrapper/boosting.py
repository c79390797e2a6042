"""What ASSEMBLE and SemiBoost share: a weighted vote of learners."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.tree import ExtraTreeClassifier

from sslcore.arrays import Matrix
from sslcore.base import one_hot
from sslcore.inductive.wrapper.base import predict


def weak_learner() -> ExtraTreeClassifier:
    return ExtraTreeClassifier(max_features="sqrt")


@dataclass
class WeightedVote:
    n_classes: int
    members: list[tuple[float, Any]] = field(default_factory=list)

    def tally(self, X: Matrix) -> np.ndarray:
        """The total weight of the learners that vote for each class."""
        votes = np.zeros((X.shape[0], self.n_classes))
        for weight, learner in self.members:
            votes += weight * one_hot(predict(learner, X), self.n_classes)
        return votes
