"""Pre-training, then fine-tuning (Erhan et al. 2010; survey 5.3).

The network's hidden layers are first trained without labels. All layers are then trained on
the labels, slowly, so that they stay near the solution that the other rows led to.

Assumes that features which tell rows apart also tell classes apart.
Departure: the first task is not to reconstruct rows a layer at a time, but to pick out each
row's other view from a batch (SimCLR, Chen et al. 2020).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.networks import network
from sslcore.neural.student import Student
from sslcore.neural.trainer import Stage


@parameters
class Pretraining(NeuralClassifier):
    temperature: float = 0.5
    fine_tuning_rate: float = 0.1  # As a share of learning_rate.

    def _network(self) -> nn.Module:
        features = self.inputs_.shapes[-1]
        return self._classifier(projection=network([features, features, (64,)]))

    def _stages(self) -> list[Stage]:
        return [
            Stage(self._contrastive_loss, until=0.85),
            Stage(self._probing_loss, until=0.93),
            Stage(self._loss, pace=self.fine_tuning_rate),
        ]

    def _probing_loss(self, student: Student, batch: Batch) -> Tensor:
        """A random last layer would send ruinous gradients below, so it is fitted first."""
        return batch.supervised_loss(student.network.head(student.teacher.body(batch.labelled())))

    def _contrastive_loss(self, student: Student, batch: Batch) -> Tensor:
        features = student.network.body(torch.cat([batch.weak(), batch.strong()]))
        points = functional.normalize(student.network.extras.projection(features).float())
        own = torch.arange(len(points), device=points.device)
        likeness = (points @ points.T).masked_fill(own[:, None] == own, -torch.inf)
        return functional.cross_entropy(likeness / self.temperature, own.roll(len(batch.rows)))
