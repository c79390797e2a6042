"""Virtual adversarial training (Miyato et al. 2018; survey 6.2.8).

One step of power iteration finds the direction in which a row's prediction changes fastest.
The network learns to keep its prediction when the row is moved that way.

Assumes that the class is constant within a small ball around each row.
Departure: the radius is a share of the rows' own spread, so it needs no unit. The probe is a
finite step, which mixed precision can resolve. Entropy is minimised too, as in VAT+EntMin, but
at the moved rows, which saves a pass. The weight of both terms is ramped up.
"""

import torch
from torch import Tensor
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.student import Student

PROBE = 0.1


@parameters
class VirtualAdversarialTraining(NeuralClassifier):
    unlabelled_weight: float = 1.0
    entropy_weight: float = 0.3
    radius: float = 0.3

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        rows = batch.weak()
        targets = student.guess(rows)
        radius = self.radius * (rows - rows.mean(0)).square().mean(0).sum().sqrt()
        moved = rows + radius * adversarial_direction(student, rows, targets, PROBE * radius)
        labelled, unlabelled = student(batch.labelled(), moved)
        logs = unlabelled.log_softmax(1)
        divergence = functional.kl_div(logs, targets, reduction="batchmean")
        entropy = -(logs.exp() * logs).sum(1).mean()
        smoothness = self.unlabelled_weight * (divergence + self.entropy_weight * entropy)
        return batch.supervised_loss(labelled) + batch.ramp() * smoothness


def adversarial_direction(student: Student, rows: Tensor, targets: Tensor, probe: Tensor) -> Tensor:
    nudge = (probe * _unit(torch.randn_like(rows))).requires_grad_()
    (logits,) = student(rows + nudge)
    change = functional.cross_entropy(logits, targets, reduction="sum")
    return _unit(torch.autograd.grad(change, nudge)[0])


def _unit(rows: Tensor) -> Tensor:
    return functional.normalize(rows.flatten(1), eps=1e-20).view(rows.shape)
