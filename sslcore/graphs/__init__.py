"""Graphs over the rows of a data set: construction, weighting and solvers (survey 7.3).

A graph is a symmetric scipy CSR matrix of non-negative float32 weights. Any graph can be
passed to any method whose `fit` takes `graph=`.
"""

from sslcore.graphs.knn import knn_graph, knn_weights
from sslcore.graphs.neighbors import nearest
from sslcore.graphs.operators import degrees, laplacian, normalized_adjacency, transition_matrix
from sslcore.graphs.solvers import conjugate_gradient

__all__ = [
    "conjugate_gradient",
    "degrees",
    "knn_graph",
    "knn_weights",
    "laplacian",
    "nearest",
    "normalized_adjacency",
    "transition_matrix",
]
