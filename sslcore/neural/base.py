"""The estimator that every deep method extends.

All of them depart from their papers in the same ways: the networks are small, the optimiser is
AdamW with a cosine decay, and the fitted model is the running average of the weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from math import isfinite
from numbers import Integral, Real
from time import monotonic
from typing import Any, ClassVar, dataclass_transform

import numpy as np
import torch
from sklearn.utils import check_random_state, check_scalar
from torch import Tensor, nn

from sslcore.arrays import Matrix, in_blocks
from sslcore.base import SemiSupervisedClassifier
from sslcore.inductive.base import training_rows
from sslcore.neural.batches import Batch, TrainingSet
from sslcore.neural.budget import Budget
from sslcore.neural.device import choose_device, isolated
from sslcore.neural.images import Images
from sslcore.neural.inputs import Inputs
from sslcore.neural.networks import Classifier, hidden_layers, link
from sslcore.neural.student import Student
from sslcore.neural.trainer import Recipe, Stage, train
from sslcore.neural.vectors import Vectors

BLOCK = 512
CPU = torch.device("cpu")
# Otherwise a whole number is at least 1, and a fraction at least 0.
LEAST = {"batch_size": 2, "max_unlabelled": 0}
MOST = {"threshold": 1, "decay": 1, "dropout": 1}
POSITIVE = {"max_seconds", "learning_rate", "temperature", "alpha"}


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters(estimator: type) -> Any:
    """Write an estimator's constructor from its annotated fields and those it inherits."""
    return dataclass(estimator, kw_only=True, eq=False, repr=False)


@parameters
class NeuralClassifier(SemiSupervisedClassifier):
    """A network trained on the labels alone. A method overrides `_loss` to use the other rows.

    Some also bring their own `_network`, keep a `_memory` or train in several `_stages`.
    Fitting also sets `n_steps_` and `batch_size_`, which time or memory may have cut down.
    """

    steps: int = 2000
    max_seconds: float | None = None
    device: str = "auto"
    image_shape: tuple[int, int, int] | None = None
    progress: Callable[[float], object] | None = None
    random_state: int | None = 0
    batch_size: int = 64
    learning_rate: float = 0.005
    weight_decay: float = 0.05
    width: int = 1  # Multiplies the size of every hidden layer.
    max_unlabelled: int = 30_000

    _momentum: ClassVar[float] = 0.9

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        return batch.supervised_loss(*student(batch.labelled()))

    def _stages(self) -> list[Stage]:
        return [Stage(self._loss)]

    def _network(self) -> nn.Module:
        return self._classifier()

    def _memory(self, n_rows: int) -> Tensor | None:
        return None

    def _inputs(self, X: Matrix, y: np.ndarray, seed: int) -> Inputs:
        if self.image_shape is None:
            return Vectors(X, y, self.width, seed)
        return Images(X, self.image_shape, self.width)

    def _classifier(self, **extras: nn.Module) -> Classifier:
        shapes = self.inputs_.shapes
        return Classifier(hidden_layers(shapes), link(shapes[-1], (len(self.classes_),)), **extras)

    def _fit(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        budget, device, seed = self._prepare(X, y)
        rng = np.random.default_rng(seed)
        chosen = rng.permutation(training_rows(y >= 0, self.max_unlabelled, rng))
        rows = in_blocks(lambda some: self.inputs_.encode(X[some]), chosen, BLOCK)
        data = TrainingSet(rows, y[chosen], self.inputs_.augmentation(rows))
        if self.max_seconds:
            budget.reserve(self._scoring_seconds(X, device, seed))
        network = self._train(data, budget, device, seed)
        probabilities = self._score(network, X, device, partial(budget.report, 1.0))
        self.network_ = network.cpu()
        return probabilities

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self._score(self.network_, X, CPU)

    def _prepare(self, X: Matrix, y: np.ndarray) -> tuple[Budget, torch.device, int]:
        # A fit that is cancelled must not leave the last one's network beside new classes.
        self.__dict__.pop("transduction_", None)
        self._check_numbers()
        budget = Budget(self.steps, self.max_seconds, self.progress)
        device = choose_device(self.device)
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.inputs_ = self._inputs(X, y, seed)
        return budget, device, seed

    def _check_numbers(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if field.type is int:
                check_scalar(value, name, Integral, min_val=LEAST.get(name, 1))
            elif field.type is float or (name == "max_seconds" and value is not None):
                check_scalar(value, name, Real, min_val=0, max_val=MOST.get(name))
                if not isfinite(value) or (value == 0 and name in POSITIVE):
                    raise ValueError(f"{name} must be a finite, positive number, not {value}.")

    def _recipe(self, n_rows: int) -> Recipe:
        return Recipe(
            student=lambda: Student(self._network(), self._memory(n_rows)),
            stages=self._stages(),
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            momentum=self._momentum,
        )

    def _train(
        self, data: TrainingSet, budget: Budget, device: torch.device, seed: int
    ) -> nn.Module:
        recipe = self._recipe(len(data.rows))
        network, self.batch_size_ = train(
            recipe, data, budget, batch_size=self.batch_size, device=device, seed=seed
        )
        self.n_steps_ = budget.steps_taken
        network.extras.clear()
        return network

    def _scoring_seconds(self, X: Matrix, device: torch.device, seed: int) -> float:
        """A cautious estimate of the time to score all of X, from an untrained network."""
        with isolated(device, seed):
            network = Student(self._network()).teacher
        self._score(network, X[:BLOCK], device)  # The first pass also sets up kernels.
        start = monotonic()
        self._score(network, X[: 4 * BLOCK], device)
        return 1.5 * (monotonic() - start) * max(1, X.shape[0] / (4 * BLOCK))

    def _score(
        self,
        network: nn.Module,
        X: Matrix,
        device: torch.device,
        between_blocks: Callable[[], None] = lambda: None,
    ) -> np.ndarray:
        def score(block: Matrix) -> np.ndarray:
            between_blocks()
            rows = torch.from_numpy(self.inputs_.encode(block)).to(device)
            return network(rows).softmax(1).cpu().numpy()

        try:
            network.to(device)
            return in_blocks(score, X, BLOCK)
        except torch.OutOfMemoryError:  # Slower scores are better than a finished fit lost.
            device = CPU
            network.to(device)
            return in_blocks(score, X, BLOCK)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"progress": None}
