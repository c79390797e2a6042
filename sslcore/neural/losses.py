"""Terms that several deep methods share. None reads a value back from the device."""

import torch
from torch import Tensor


def squared_distance(logits: Tensor, targets: Tensor) -> Tensor:
    """Between predicted and target probabilities: summed over classes, averaged over rows.

    The papers average over classes too, which ties the right weight to their number.
    """
    return (logits.softmax(1) - targets).square().sum(1).mean()


def indicator(classes: Tensor, n_classes: int) -> Tensor:
    """One-hot rows; all zero for -1."""
    return (classes[:, None] == torch.arange(n_classes, device=classes.device)).float()


def mixing_plan(n: int, alpha: float, device: torch.device) -> tuple[Tensor, Tensor]:
    """For each of n rows a partner, and the row's own share of their mixture.

    Shares are drawn from Beta(alpha, alpha), and folded so that the row outweighs its partner.
    """
    concentration = torch.full((n,), alpha, device=device)
    shares = torch.distributions.Beta(concentration, concentration, validate_args=False).sample()
    return torch.rand(n, device=device).argsort(), torch.maximum(shares, 1 - shares)


def mix(values: Tensor, partners: Tensor, shares: Tensor) -> Tensor:
    shares = shares.view(-1, *[1] * (values.dim() - 1))
    return shares * values + (1 - shares) * values[partners]
