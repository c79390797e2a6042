"""What the catalog says about a method."""

from dataclasses import dataclass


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
