"""Co-forest (Li and Zhou 2007; survey 4.2.2).

Each tree of a random forest is regrown with the unlabelled rows on which the other trees agree,
weighted by that agreement. A tree learns again only while the others' out-of-bag error falls,
and from few enough rows that the expected weight of wrong ones falls too.

Assumes that trees suit the features, and that a large majority of them is right.
Departure: bootstraps keep every class, and the error counts only rows on which the trees are
sure. A regrown tree has seen every label, so later errors are optimistic. With one label a class
none is out of bag, and it stays a supervised forest.
"""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from sslcore.arrays import Matrix
from sslcore.base import one_hot
from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.wrapper.base import bootstrap, seeded


class CoForest(InductiveClassifier):
    def __init__(
        self,
        *,
        n_estimators: int = 60,
        threshold: float = 0.75,
        max_iter: int = 10,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.n_estimators = n_estimators
        self.threshold = threshold
        self.max_iter = max_iter

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        n_classes, labelled, unlabelled = len(self.classes_), y >= 0, np.flatnonzero(y < 0)
        bags = [bootstrap(y, rng) for _ in range(self.n_estimators)]
        tree = DecisionTreeClassifier(max_features="sqrt")
        self.estimators_ = [seeded(tree, rng).fit(X[bag], y[bag]) for bag in bags]
        unseen = [~np.isin(np.flatnonzero(labelled), bag)[:, None] for bag in bags]
        errors = np.full(self.n_estimators, 0.5)
        weights = np.full(self.n_estimators, min(len(unlabelled) / 10, 100))
        for _ in range(self.max_iter):
            votes = [one_hot(tree.predict(X), n_classes) for tree in self.estimators_]
            blind_votes = [vote[labelled] * mask for vote, mask in zip(votes, unseen, strict=True)]
            total, blind_total, before = sum(votes), sum(blind_votes), errors.copy()
            for i, tree in enumerate(self.estimators_):
                error = self._out_of_bag_error(blind_total - blind_votes[i], y[labelled])
                if error >= errors[i]:
                    continue
                others = (total - votes[i]) / (self.n_estimators - 1)
                confidence = others.max(axis=1)
                rows = rng.permutation(unlabelled)
                rows = rows[confidence[rows].cumsum() * error < errors[i] * weights[i]]
                rows = rows[confidence[rows] > self.threshold]
                if rows.size:
                    errors[i], weights[i] = error, confidence[rows].sum()
                    rows = np.concatenate([np.flatnonzero(labelled), rows])
                    labels = np.where(labelled, y, others.argmax(axis=1))[rows]
                    tree.fit(X[rows], labels, sample_weight=np.where(labelled, 1, confidence)[rows])
            if np.array_equal(errors, before):
                break

    def _out_of_bag_error(self, votes: np.ndarray, y: np.ndarray) -> float:
        """The error on the labelled rows that the trees which never saw them are sure of."""
        sure = votes.max(axis=1) > self.threshold * votes.sum(axis=1)
        return float(np.mean(votes[sure].argmax(axis=1) != y[sure])) if sure.any() else 1.0

    def _score(self, X: Matrix) -> np.ndarray:
        X = X.astype(np.float32)
        return np.mean([tree.predict_proba(X) for tree in self.estimators_], axis=0)
