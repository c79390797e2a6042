"""Features from a denoising autoencoder (Vincent et al. 2008; survey 5.1).

An encoder and a decoder learn to restore rows from corrupted views, without any label. The
encoder is then frozen, and a classifier is fitted to its codes of the labelled rows.

Assumes that what it takes to restore a row also tells its class.
Departure: the corruption is a strong view, not masking, and all layers are trained at once. The
code gets noise too, so that rows which look alike must have codes that lie close together.
"""

import torch
from torch import Tensor, nn

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.networks import Classifier, batch_norm, network
from sslcore.neural.student import Student
from sslcore.neural.trainer import Stage


@parameters
class DenoisingAutoencoder(NeuralClassifier):
    steps: int = 3000
    code_size: int = 32
    code_noise: float = 0.5

    def _network(self) -> nn.Module:
        shapes, code = self.inputs_.shapes, (self.code_size,)
        encoder = nn.Sequential(network([*shapes, code]), batch_norm(code, affine=False))
        head = network([code, shapes[-1], (len(self.classes_),)], normalise=False)
        hidden = (256 * self.width,)
        return Classifier(encoder, head, decoder=network([code, hidden, hidden, shapes[0]]))

    def _stages(self) -> list[Stage]:
        return [Stage(self._denoising_loss, until=0.85), Stage(self._loss)]

    def _denoising_loss(self, student: Student, batch: Batch) -> Tensor:
        restored = student.network.extras.decoder(self._blur(student.network.body(batch.strong())))
        rows = batch.plain()
        return self.inputs_.surprise(restored, rows).sum() / rows.numel()

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        # The teacher's encoder takes no gradient, and its batch statistics stay as they are.
        return batch.supervised_loss(
            student.network.head(self._blur(student.teacher.body(batch.labelled())))
        )

    def _blur(self, codes: Tensor) -> Tensor:
        return codes + self.code_noise * torch.randn_like(codes)
