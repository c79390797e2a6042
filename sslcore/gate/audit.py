"""The audit of a batch whose labels are settled: what the draws so far prove."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sslcore.gate.bound import error_bound
from sslcore.gate.frozen import UNANSWERED, Frozen, answered_start
from sslcore.types import Ints, Mask

# A batch first passes with this share of its allowed errors to spare, for later answers to use.
SLACK = 0.01


@dataclass(frozen=True)
class Batch:
    """The frozen batch after the duel. Arrays have one entry for each frozen item."""

    covered: Mask
    labels: Ints
    error: NDArray[np.float32]


class Audit:
    def __init__(
        self, frozen: Frozen, batch: Batch, accepted: Mask, said: Ints, counted: Ints
    ) -> None:
        """`said` has the blind answers; `counted` also has an error for each abandoned item."""
        self.frozen, self.batch, self.said = frozen, batch, said
        rows = frozen.rows * batch.covered
        self.accepted_rows = frozen.rows * accepted
        self.rows, self.accepted = int(rows.sum()), int(self.accepted_rows.sum())
        self.order = frozen.audit_order[batch.covered[frozen.audit_order]]
        self.drawn = answered_start(self.order, counted)
        self.wrong = counted[self.drawn] != batch.labels[self.drawn]
        self.draws, self.errors = len(self.wrong), int(self.wrong.sum())

        # From the frozen scores alone: the mixture may not move with any answer.
        self.expected = float(frozen.error @ rows) / max(self.rows, 1)
        allowed = 1 - frozen.target
        self.horizon = min(frozen.horizon, self.rows // 2, len(self.order))
        self._bound_after = partial(
            error_bound,
            rows=self.rows,
            risk=frozen.risk,
            allowed=allowed,
            expected=self.expected,
            horizon=self.horizon,
        )
        self.bound = self._bound_after(self.wrong)
        # Only a blind answer proves an error. Rows labelled otherwise just leave the accepted.
        self.known = int(rows[(said != UNANSWERED) & (said != batch.labels)].sum())
        self.errors_left = self.bound - self.known
        self.allowance = allowed * self.accepted

    @property
    def refuted(self) -> bool:
        """More errors are known than the bound allows, so the draws must have been unlucky."""
        return self.errors_left < 0

    def passes(self, *, passed_before: bool) -> bool:
        if passed_before and not self.accepted:
            return True  # People have answered for every row, so it promises nothing false.
        slack = 0 if passed_before else SLACK
        return self.accepted > 0 and 0 <= self.errors_left <= (1 - slack) * self.allowance

    def would_pass_after(self, right: int) -> bool:
        """A forecast: with so many more draws, all of them right."""
        right = min(right, len(self.order) - self.draws)
        bound = self._bound_after(np.r_[self.wrong, np.zeros(right, bool)])
        allowance = (1 - self.frozen.target) * (self.accepted - right)
        return bound - self.known <= (1 - SLACK) * allowance

    def findings(self) -> dict[str, Any]:
        frozen, labels = self.frozen, self.batch.labels

        def by_class(at: Ints | slice, weights: NDArray[Any] | None) -> Ints:
            place = np.searchsorted(frozen.classes, labels[at])
            return np.bincount(place, weights, len(frozen.classes)).astype(int)

        columns = {
            "id": frozen.classes,
            "accepted": by_class(slice(None), self.accepted_rows),
            "draws": by_class(self.drawn, None),
            "errors": by_class(self.drawn, self.wrong),
            "estimated_share_kept": frozen.class_shares.round(3),
        }
        most_errors = min(max(self.errors_left, 0), self.accepted)
        return {
            "target": frozen.target,
            "attempt": frozen.attempt,
            "risk": float(f"{frozen.risk:.12g}"),
            "rows": self.rows,
            "accepted": self.accepted,
            "draws": self.draws,
            "errors": self.errors,
            "error_bound": self.bound,
            "errors_known": self.known,
            "accuracy_at_least": 1 - most_errors / max(self.accepted, 1),
            "classes": [
                dict(zip(columns, row, strict=True))
                for row in zip(*(column.tolist() for column in columns.values()), strict=True)
            ],
        }
