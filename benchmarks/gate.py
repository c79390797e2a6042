"""What the gate costs and whether it keeps its word, on real data, as `fewlabel simulate` runs it.

    python -m benchmarks.gate DATA [finish budget rare never_worse noise replay]

`replay` audits the batches that the parts before it froze again, each time in a new random order.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from unittest import mock

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "labeling.settings"
django.setup()

from sslcore import loop
from sslcore.gate.frozen import Frozen, draw_orders
from sslcore.learner import Model, learn
from sslcore.simulation import Simulation, play_audit
from sslcore.state import Goal
from workers.trial import Trial


class Bench:
    def __init__(self, data: Path, seeds: int) -> None:
        self.seeds = seeds
        self.trial = cache(lambda name: Trial(data / name / "pool.csv", None, None, {}))
        self.batches: list[tuple[Frozen, np.ndarray]] = []

    def runs(
        self, name: str, *, seeds: int = 0, noise: float = 0, **goal: Any
    ) -> Iterator[tuple[Simulation, dict[str, Any]]]:
        for seed in range(seeds or self.seeds):
            run = self.trial(name).simulation(
                Goal(**goal), noise=noise, seed=seed, class_names=True
            )
            offers = [run.report for _ in run.run() if run.report.get("suggested_target")]
            self.batches += [(frozen, run.would_answer) for frozen, _ in run.audits]
            # The offer stands while it matters, not while the last few items are labelled.
            offer = {key: offers[-1][key] for key in ("suggested_target", "advice") if offers}
            yield run, self.trial(name).result(run) | offer

    def finish(self) -> None:
        for name in ("pendigits", "agnews", "banking77"):
            results = [result for _, result in self.runs(name)]
            show(f"finish {name}", results, "human_labels", "accepted_accuracy")

    def budget(self) -> None:
        for name in ("agnews", "banking77"):
            results = [
                result | {"share_accepted": result["accepted"] / result["items"]}
                for _, result in self.runs(name, budget=1000)
            ]
            show(f"budget {name}", results, "share_accepted", "accepted_accuracy")

    def rare(self) -> None:
        for name in ("mammography", "page_blocks", "sms_spam"):
            trial, results = self.trial(name), []
            sizes = np.bincount(trial.truth)
            for run, result in self.runs(name, seeds=10):
                right = np.maximum(run.labels, run.accepted)[trial.groups] == trial.truth
                kept = (np.bincount(trial.truth, right) / sizes)[sizes >= 50].min()
                results.append(result | {"least_kept": kept, "kept_80": int(kept >= 0.8)})
            show(f"rare {name}", results, "least_kept", "kept_80", "human_labels")

    def never_worse(self) -> None:
        for name, options, sabotage in [
            ("spambase", {}, False),
            ("adult", {"budget": 1500}, False),
            ("magic", {"budget": 1500}, False),
            ("spambase", {"method": "label_spreading"}, False),
            ("pendigits", {"method": "poisson"}, True),
        ]:
            with mock.patch.object(loop, "learn", sabotaged) if sabotage else nullcontext():
                results = [
                    result | beside_baseline(run) for run, result in self.runs(name, **options)
                ]
            title = f"never_worse {name} {options or ''} {'sabotaged' * sabotage}"
            show(title, results, "accepted", "ours", "baseline", "human_labels")

    def noise(self) -> None:
        for name in ("pendigits", "sms_spam"):
            results = [
                result | {"tries": len(result["audits"])}
                for _, result in self.runs(name, noise=0.1)
            ]
            show(f"noise {name}", results, "accepted", "tries", "suggested_target")
            print(f"  {results[0]['advice']}")
            targets = [result["suggested_target"] for result in results]
            if all(targets):
                again = [
                    result | {"agreement": agreement(run, run.accepted, run.would_answer)}
                    for run, result in self.runs(name, noise=0.1, target=max(targets))
                ]
                show(
                    f"noise {name} at {max(targets)}",
                    again,
                    "human_labels",
                    "accepted",
                    "agreement",
                )

    def replay(self) -> None:
        """At each batch's own target, and then at one that it just misses."""
        for just_over in (False, True):
            self._replay(just_over)

    def _replay(self, just_over: bool) -> None:
        rng = np.random.default_rng(0)
        passed = broken = 0
        for frozen, truth in islice(cycle(self.batches), 1000):
            duel, audit = draw_orders(frozen.rows, frozen.disputed, rng)
            frozen = replace(frozen, duel_order=duel, audit_order=audit)
            if just_over:
                error = np.average(frozen.candidate != truth[frozen.items], weights=frozen.rows)
                frozen = replace(frozen, target=1 - max(0.98 * error, 0.001))
            asked: list[int] = []
            review = play_audit(frozen, recording(truth, asked), None)
            if review.stage == "passed":
                rows = frozen.rows * (review.batch.covered & ~frozen.holds(asked))
                wrong = rows[review.batch.labels != truth[frozen.items]].sum()
                passed += 1
                broken += int(wrong > (1 - frozen.target) * rows.sum())
        print(f"replay of {len(self.batches)} batches, {just_over=}: {passed=} {broken=}")


def recording(truth: np.ndarray, asked: list[int]) -> Callable[[int], int]:
    def answer(item: int) -> int:
        asked.append(item)
        return int(truth[item])

    return answer


def sabotaged(*args: Any, **options: Any) -> Model:
    """A candidate that confidently gives every seventh item the wrong class."""
    model = learn(*args, **options)
    proba = model.proba.copy()
    proba[::7] = np.roll(proba[::7], 1, axis=1)
    return replace(model, proba=proba)


def beside_baseline(run: Simulation) -> dict[str, float | None]:
    """The accuracy of the accepted labels, and of the frozen baseline's on the same rows."""
    baseline = np.full(len(run.truth), -1)
    for frozen, review in run.audits:
        if review.stage == "passed":
            baseline[frozen.items] = frozen.baseline
    return {
        "ours": agreement(run, run.accepted, run.truth),
        "baseline": agreement(run, baseline, run.truth),
    }


def agreement(run: Simulation, labels: np.ndarray, others: np.ndarray) -> float | None:
    """On the accepted rows."""
    rows = run.rows * (run.accepted >= 0)
    return float(np.average(labels == others, weights=rows)) if rows.any() else None


def show(title: str, results: list[dict[str, Any]], *names: str) -> None:
    print(title, flush=True)
    for name in names:
        values = [result[name] for result in results if result[name] is not None]
        each = " ".join(f"{value:.5g}" for value in values)
        print(f"  {name}: mean {np.mean(values or [np.nan]):.5g} of {each}", flush=True)


def main() -> None:
    parts = ["finish", "budget", "rare", "never_worse", "noise", "replay"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("parts", nargs="*", default=parts, help=f"default: {' '.join(parts)}")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    bench = Bench(args.data, args.seeds)
    for part in args.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
