"""What the candidate and the baseline predicted for items before those were answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, expit, logit
from scipy.stats import binomtest

from sslcore.gate.calibration import ErrorCurve, fit_error_curve
from sslcore.gate.sureness import Guesses

_ENTRY = np.dtype(
    [
        ("item", np.int64),
        ("labels", np.int64),  # How many labels the predicting models had.
        ("age", np.int64),  # For how many rounds it has gone unanswered.
        ("reason", "U12"),
        ("label", np.int64, 2),  # The candidate's, then the baseline's.
        ("confidence", np.float32, 2),
        ("scale", np.float32, 2),
    ]
)
MAX_ANSWERED = 20_000
# An answer may come after its query was replaced, from someone who had it on their screen.
MAX_AGE = 3
RECENT_SPOT_CHECKS = 100
# A prediction counts as the share of today's labels that it rested on, to a power. Random ones
# fade slowly: they are few, and mostly tell of the floor, which does not change.
FADING = 2
RANDOM_FADING = 0.75
# Before any check, a batch is taken to have this many times its estimated errors. That belief
# weighs as much as so many errors among items with at most this chance of one.
DOUBT, DOUBT_ERRORS, FAIRLY_SURE = 1.2, 3, 0.15


@dataclass(frozen=True)
class Track:
    entries: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _ENTRY))

    def watching(
        self,
        items: NDArray[np.int64],
        reasons: Sequence[str],
        models: tuple[Guesses, Guesses],
        labels: NDArray[np.int64],
        leased: NDArray[np.int64],
    ) -> Self:
        """A track that also holds the predictions for `items`, in place of any older ones."""
        old = self.entries[~np.isin(self.entries["item"], items)]
        answered = labels[old["item"]] >= 0
        old["age"] += ~np.isin(old["item"], leased)
        new = np.zeros(len(items), _ENTRY)
        new["item"], new["labels"], new["reason"] = items, np.sum(labels >= 0), reasons
        new["label"] = np.column_stack([model.label[items] for model in models])
        new["confidence"] = np.column_stack([model.confidence[items] for model in models])
        new["scale"] = [model.scale for model in models]
        waiting = old[~answered & (old["age"] <= MAX_AGE)]
        return type(self)(np.concatenate([old[answered][-MAX_ANSWERED:], waiting, new]))

    def scored(self, labels: NDArray[np.int64]) -> "Scores":
        entries = self.entries[labels[self.entries["item"]] >= 0]
        freshness = np.minimum(entries["labels"] / max(np.sum(labels >= 0), 1), 1)
        random = np.isin(entries["reason"], ["spot_check", "audit"])
        return Scores(
            right=entries["label"] == labels[entries["item"], None],
            confidence=entries["confidence"],
            scale=entries["scale"],
            weights=freshness ** np.where(random, RANDOM_FADING, FADING),
            random=random,
            spot_checks=entries["reason"] == "spot_check",
        )


@dataclass(frozen=True)
class Scores:
    """The answered entries, oldest first. Column 0 is the candidate and column 1 the baseline."""

    right: NDArray[np.bool_]
    confidence: NDArray[np.float32]
    scale: NDArray[np.float32]
    weights: NDArray[np.float64]
    random: NDArray[np.bool_]
    spot_checks: NDArray[np.bool_]

    def baseline_leads(self) -> bool:
        """Whether the baseline has been clearly better, so that its scores pick the batch."""
        lead = self.weights * (self.right[:, 1].astype(int) - self.right[:, 0])
        return bool(lead.sum() > 2 * np.sqrt(np.sum(lead**2)))

    def fresh_draws(self) -> int:
        """The answers to probes and audits since the labels were half as many."""
        return int(np.sum(self.random & ~self.spot_checks & (self.weights > 0.5**RANDOM_FADING)))

    def error_curve(self, baseline: bool, scale: float) -> ErrorCurve:
        """Over today's confidences, whose typical log-odds are `scale`."""
        confidence, wrong = self._today(baseline, scale)
        return fit_error_curve(confidence, wrong, self.random, self.weights)

    def checked(self, curve: ErrorCurve, baseline: bool, scale: float) -> ErrorCurve:
        """The curve times the factor by which random, fairly sure items erred more than it says.

        It was fitted mostly to doubtful items, and only extrapolates to those of a batch.
        """
        confidence, wrong = self._today(baseline, scale)
        expected = curve.typical(confidence)
        weights = self.weights * self.random * (expected < FAIRLY_SURE)
        factor = (DOUBT * DOUBT_ERRORS + weights @ wrong) / (DOUBT_ERRORS + weights @ expected)
        return ErrorCurve(np.minimum(factor * curve.curves, 1), factor * curve.floors)

    def _today(self, baseline: bool, scale: float) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        column = int(baseline)
        odds = logit(self.confidence[:, column])
        odds = np.where(odds > 0, odds * scale / self.scale[:, column], odds)
        return expit(odds), ~self.right[:, column]

    def error_of_the_surest(self, baseline: bool, above: float) -> float | None:
        """How often the surer half of recent random queries was wrong, if clearly over `above`."""
        column = int(baseline)
        sure = self.random & (logit(self.confidence[:, column]) >= self.scale[:, column])
        right = self.right[sure, column][-2 * RECENT_SPOT_CHECKS :]
        errors = int(np.sum(~right))
        if errors < 3 or betaincinv(errors + 0.5, right.sum() + 0.5, 0.1) <= above:
            return None
        return errors / len(right)

    def spot_check_accuracy(self) -> dict[str, float] | None:
        """On the latest random queries, with the candidate's 95% Wilson interval."""
        right = self.right[self.spot_checks][-RECENT_SPOT_CHECKS:]
        if not len(right):
            return None
        low, high = binomtest(int(right[:, 0].sum()), len(right)).proportion_ci(method="wilson")
        accuracy, baseline = right.mean(axis=0).tolist()
        return {
            "answers": len(right),
            "accuracy": accuracy,
            "low": float(low),
            "high": float(high),
            "baseline_accuracy": baseline,
        }
