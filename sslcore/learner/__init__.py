"""The default learner: a portfolio of methods, blended by how each predicted later answers."""

from sslcore.learner.guests import Guest
from sslcore.learner.model import Model, Standing
from sslcore.learner.record import Record
from sslcore.learner.round import learn

__all__ = ["Guest", "Model", "Record", "Standing", "learn"]
