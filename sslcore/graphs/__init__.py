"""Graphs over the rows of a data set: construction, weighting and solvers (survey 7.3).

A graph is a symmetric scipy CSR matrix of non-negative float32 weights. Any graph can be
passed to any method whose `fit` takes `graph=`.
"""

from sslcore.graphs.b_matching import b_matching_graph
from sslcore.graphs.distinct import distinct_graph
from sslcore.graphs.edges import edge_list_graph
from sslcore.graphs.epsilon import epsilon_graph
from sslcore.graphs.knn import knn_graph, knn_weights
from sslcore.graphs.neighbors import nearest
from sslcore.graphs.operators import degrees, laplacian, normalized_adjacency, transition_matrix
from sslcore.graphs.reconstruction import linear_neighborhood_graph, sparse_coding_graph
from sslcore.graphs.solvers import conjugate_gradient

__all__ = [
    "b_matching_graph",
    "conjugate_gradient",
    "degrees",
    "distinct_graph",
    "edge_list_graph",
    "epsilon_graph",
    "knn_graph",
    "knn_weights",
    "laplacian",
    "linear_neighborhood_graph",
    "nearest",
    "normalized_adjacency",
    "sparse_coding_graph",
    "transition_matrix",
]
