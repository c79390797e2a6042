"""What an owner may choose about the loop. Importing this loads no numerical library."""

from sslcore.active.names import STRATEGIES
from sslcore.catalog import METHODS

TARGET_RANGE = (0.5, 0.999)
MAX_BUDGET = 10**9


def method_names() -> list[str]:
    return ["auto", "supervised", *METHODS]


def is_deep(method: str) -> bool:
    return method in METHODS and METHODS[method].deep


def check_options(
    *, method: str, strategy: str, synthesis: bool, target: float, budget: int | None
) -> None:
    if method not in method_names():
        raise ValueError(f"Unknown method {method!r}. Choose from: {', '.join(method_names())}.")
    if strategy not in STRATEGIES:
        raise ValueError(f"Unknown strategy {strategy!r}. Choose from: {', '.join(STRATEGIES)}.")
    if not isinstance(synthesis, bool):
        raise ValueError("Synthesis is true or false.")
    low, high = TARGET_RANGE
    if not low <= target <= high:
        raise ValueError(f"The target is a share from {low} to {high}, such as 0.95, not {target}.")
    if budget is not None and not 1 <= budget <= MAX_BUDGET:
        raise ValueError(f"The budget is a number of answers from 1 to {MAX_BUDGET:,}.")
