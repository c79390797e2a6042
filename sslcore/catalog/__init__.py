"""Every classifier by name. Listing them imports no numerical library."""

from collections.abc import Mapping
from importlib import import_module
from types import MappingProxyType
from typing import Any

from sslcore.catalog.deep import DEEP
from sslcore.catalog.inductive import INDUCTIVE
from sslcore.catalog.method import Method
from sslcore.catalog.transductive import TRANSDUCTIVE

__all__ = ["METHODS", "Method", "load"]

METHODS: Mapping[str, Method] = MappingProxyType(
    {method.name: method for method in (*INDUCTIVE, *TRANSDUCTIVE, *DEEP)}
)


def load(name: str) -> type[Any]:
    """Return the scikit-learn estimator class of the method called `name`."""
    if name not in METHODS:
        raise ValueError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    module, _, estimator = METHODS[name].estimator.partition(":")
    return getattr(import_module(f"sslcore.{module}"), estimator)
