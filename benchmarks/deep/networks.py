"""The GCN on Cora and Citeseer, with the usual split: 20 labels a class and 1,000 test nodes."""

from time import process_time

import numpy as np
import torch
from scipy import sparse

from benchmarks.deep.inputs import columns, parser
from benchmarks.report import print_header, print_row
from sslcore import catalog
from sslcore.graphs import edge_list_graph

SEEDS = 5


def main() -> None:
    data = parser(__doc__).parse_args().data
    torch.set_num_threads(1)
    print_header("network", "test accuracy %", "lowest", "highest", "CPU s a fit")
    for name in ("cora", "citeseer"):
        nodes, X = columns(data / name / "nodes.csv"), sparse.load_npz(data / name / "features.npz")
        edges = np.loadtxt(data / name / "edges.csv", int, delimiter=",", skiprows=1)
        graph, truth = edge_list_graph(edges, X.shape[0]), nodes["label"].astype(object)
        y, test = np.where(nodes["split"] == "train", truth, None), nodes["split"] == "test"
        start, scores = process_time(), []
        for seed in range(SEEDS):
            model = catalog.load("gcn")(device="cpu", random_state=seed).fit(X, y, graph=graph)
            scores.append(100 * np.mean((model.transduction_ == truth)[test]))
        figures = np.mean(scores), min(scores), max(scores), (process_time() - start) / SEEDS
        print_row(name, *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()
