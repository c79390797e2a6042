"""The default learner: a portfolio of methods, blended by how each predicted later answers."""

from sslcore.learner.model import Model, Standing
from sslcore.learner.record import Record
from sslcore.learner.round import learn

__all__ = ["Model", "Record", "Standing", "learn"]
