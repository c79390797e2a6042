"""Pseudo-ensemble agreement (Bachman, Alsharif and Precup 2014; survey 6.2.4).

Noise on the input and dropout in the hidden layers turn a parent network into a random child.
The child's activities are drawn toward the parent's, layer by layer.

Assumes that a good prediction survives noise in the network itself.
Departure: one child a step, whose input noise is a strong view. Hidden layers are compared by
direction, the output by cross-entropy, and the parent is held fixed within a step.
"""

import torch
from torch import Tensor
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.networks import Classifier
from sslcore.neural.student import Student


@parameters
class PseudoEnsemble(NeuralClassifier):
    unlabelled_weight: float = 1.0
    hidden_weight: float = 0.1
    dropout: float = 0.1

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        n = len(batch.labels)
        with torch.no_grad():
            *parent, parent_logits = _activities(student.network, batch.plain(), 0)
        rows = torch.cat([batch.labelled(), batch.strong()])
        *child, logits = _activities(student.network, rows, self.dropout)
        hidden = sum(
            1 - functional.cosine_similarity(ours[n:], theirs).mean()
            for ours, theirs in zip(child, parent, strict=True)
            if theirs.dim() == 2  # A warp moves a feature map, so only dense layers can agree.
        )
        output = functional.cross_entropy(logits[n:], parent_logits.float().softmax(1))
        agreement = self.unlabelled_weight * (output + self.hidden_weight * hidden)
        return batch.supervised_loss(logits[:n]) + batch.ramp() * agreement


def _activities(network: Classifier, rows: Tensor, dropout: float) -> list[Tensor]:
    """Each hidden layer's, and then the logits. Dropout takes whole feature maps."""
    found = []
    for layer in network.body:
        found.append(rows := layer(rows))
        rows = (functional.dropout if rows.dim() == 2 else functional.dropout2d)(rows, dropout)
    return [*found, network.head(rows)]
