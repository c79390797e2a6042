"""Every classifier by name. Listing them imports no numerical library."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from types import MappingProxyType
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    title: str
    family: str
    section: str  # In van Engelen and Hoos, "A survey on semi-supervised learning" (2020).
    estimator: str  # "module:Class", below sslcore.
    assumption: str
    cost: str
    when: str  # When to choose it.
    deep: bool = False
    uses_graph: bool = False  # Its fit takes graph=.
    quick: bool = False  # Fits 10,000 x 384 with 77 classes in a few seconds.


_METHODS = (
    Method(
        name="self_training",
        title="Self-training",
        family="self-training",
        section="4.1",
        estimator="inductive.wrapper.self_training:SelfTraining",
        assumption="Confident predictions are right",
        cost="A few supervised fits",
        when="A supervised learner already does well",
        quick=True,
    ),
    Method(
        name="label_spreading",
        title="Label spreading (local and global consistency)",
        family="graph",
        section="7.2.4",
        estimator="transductive.label_spreading:LabelSpreading",
        assumption="Neighbours share a class",
        cost="One sparse solve",
        when="Distances are meaningful and some labels may be wrong",
        uses_graph=True,
        quick=True,
    ),
    Method(
        name="poisson",
        title="Poisson learning",
        family="poisson",
        section="7.2",
        estimator="transductive.poisson:PoissonLearning",
        assumption="Neighbours share a class",
        cost="One sparse solve",
        when="There are only a few labels a class",
        uses_graph=True,
        quick=True,
    ),
)

METHODS: Mapping[str, Method] = MappingProxyType({method.name: method for method in _METHODS})


def load(name: str) -> type[Any]:
    """Return the scikit-learn estimator class of the method called `name`."""
    if name not in METHODS:
        raise ValueError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    module, _, estimator = METHODS[name].estimator.partition(":")
    return getattr(import_module(f"sslcore.{module}"), estimator)
