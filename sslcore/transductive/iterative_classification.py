"""Iterative classification on a network (Neville and Jensen 2000; Lu and Getoor 2003; survey 7.6).

A classifier sees a row's own features and the class shares among its neighbours. Its
predictions change those shares, so the two are updated in turn until they settle.

Assumes that links say something about the class, which need not be that linked rows agree.
Pass the network as `graph=edge_list_graph(edges, n_rows)`.
Departure: the classifier is trained again on predicted neighbours in each round (McDowell and
Aha 2012), as few labelled rows are linked. Rows are updated together and by half a step.
"""

import numpy as np
from scipy import sparse

from sslcore.base import one_hot
from sslcore.graphs import transition_matrix
from sslcore.inductive.linear import Logistic
from sslcore.inductive.transforms import UnitScale
from sslcore.transductive.base import GraphClassifier


class IterativeClassification(GraphClassifier):
    def __init__(
        self, *, max_iter: int = 10, n_neighbors: int = 12, random_state: int | None = 0
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.max_iter = max_iter

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        own, average, labelled = UnitScale().fit_transform(self.X_), transition_matrix(W), y >= 0
        probabilities = Logistic().fit(own[labelled], y[labelled]).predict_proba(own)
        learner = Logistic()
        for _ in range(self.max_iter):
            labels = np.where(labelled, y, probabilities.argmax(axis=1))
            shares = 2 * (average @ one_hot(labels))
            both = sparse.hstack([own, shares], "csr") if self._sparse else np.hstack([own, shares])
            update = learner.fit(both[labelled], y[labelled]).predict_proba(both)
            probabilities = (probabilities + update) / 2
            if (update.argmax(axis=1) == labels)[~labelled].all():
                break
        return probabilities
