"""The loop with a simulated annotator, who answers from labels that the learner cannot see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sslcore.gate.frozen import Frozen
from sslcore.gate.review import Evidence, Review, review
from sslcore.learner import Model
from sslcore.loop import Memory, run_round
from sslcore.pool import Pool, Views
from sslcore.state import Goal, Progress
from sslcore.types import Ints


@dataclass
class Simulation:
    """Arrays have one entry for each distinct item. Iterate over `run()`, then read the fields."""

    pool: Pool
    classes: Sequence[str]
    truth: Ints
    rows: Ints
    goal: Goal = field(default_factory=Goal)
    test: tuple[Views, Ints] | None = None
    class_vectors: NDArray[np.float32] | None = None
    noise: float = 0
    """The share of answers that are some other class, at random."""
    seed: int = 0

    def __post_init__(self) -> None:
        self.rng, noise = np.random.default_rng(self.seed).spawn(2)
        slips = noise.random(len(self.truth)) < self.noise
        shift = slips * noise.integers(1, max(len(self.classes), 2), len(self.truth))
        self.would_answer = (self.truth + shift) % len(self.classes)
        self.labels = np.full(len(self.truth), -1)
        self.accepted = np.full(len(self.truth), -1)
        self.confidence = np.zeros(len(self.truth), np.float32)
        self.answers = 0
        self.risks: list[float] = []
        self.curve: list[dict[str, Any]] = []
        self.audits: list[tuple[Frozen, Review]] = []
        self.report: dict[str, Any] = {}

    @property
    def open_rows(self) -> Ints:
        return self.rows * ((self.labels < 0) & (self.accepted < 0))

    @property
    def answers_left(self) -> int | None:
        return None if self.goal.budget is None else self.goal.budget - self.answers

    def run(self) -> Iterator[None]:
        """Pauses after each round, and ends when no item is open or the budget is spent."""
        memory = Memory()
        while True:
            progress = Progress(
                classes=self.classes,
                labels=self.labels.copy(),
                accepted=self.accepted,
                rows=self.rows,
                open_rows=self.open_rows,
                answers=self.answers,
                risks=self.risks,
            )
            decision = run_round(
                self.pool, progress, self.goal, memory, self.rng, class_vectors=self.class_vectors
            )
            memory = decision.memory
            accuracy = self._accuracy(decision.model)
            self.curve.append({"labels": self.answers, "test_accuracy": accuracy})
            yield
            if not self.open_rows.any() or self.answers_left == 0:
                return
            self.report = decision.report
            if decision.frozen:
                self._audit(decision.frozen)
            for query in decision.queries[: self.answers_left]:
                self._answer(query.item)

    def _accuracy(self, model: Model) -> float | None:
        """On the test rows or, without any, on the pool's rows that have no answer."""
        if self.test is not None:
            views, expected = self.test
            return float(np.mean(model.predict(views).argmax(axis=1) == expected))
        rows = self.rows * (self.labels < 0)
        right = model.proba.argmax(axis=1) == self.truth
        return float(np.average(right, weights=rows)) if rows.any() else None

    def _answer(self, item: int) -> int:
        self.answers += 1
        self.labels[item] = self.would_answer[item]
        return int(self.labels[item])

    def _audit(self, frozen: Frozen) -> None:
        result = play_audit(frozen, self._answer, self.answers_left)
        self.audits.append((frozen, result))
        self.risks = frozen.risks.tolist()
        if result.stage == "passed":
            keep = result.batch.covered & (self.labels[frozen.items] < 0)
            self.accepted[frozen.items[keep]] = result.batch.labels[keep]
            self.confidence[frozen.items[keep]] = 1 - result.batch.error[keep]
            self.risks = []


def play_audit(frozen: Frozen, answer: Callable[[int], int], answers_left: int | None) -> Review:
    """Ask whatever the gate wants until it passes or gives up.

    Close to a decision, every answer is reviewed; far from one, several at a time, as when people
    answer faster than a worker looks.
    """
    blind: dict[int, int] = {}
    verdict = ""
    while True:
        left = None if answers_left is None else answers_left - len(blind)
        result = review(frozen, Evidence(blind, blind), verdict=verdict, answers_left=left)
        if result.stage != "asking":
            return result
        verdict = result.verdict
        step = min(result.findings["answers_needed"] // 20, 10) if verdict else 1
        for item, _ in result.ask[: max(step, 1)][:left]:
            blind[item] = answer(item)
