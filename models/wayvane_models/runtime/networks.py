"""The parts of which the small networks are built. Only a training process imports this, as it imports torch."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Floats = NDArray[np.float32]

BATCH = 512
MIN_STEPS = 400


class Standardise(nn.Module):
    """Centres and squashes features. An unknown one becomes its mean, and is flagged if that is common."""

    mean: Tensor
    spread: Tensor
    flagged: Tensor

    def __init__(self, matrix: Floats) -> None:
        super().__init__()
        sample = torch.from_numpy(matrix[:: len(matrix) // 50_000 + 1])
        mean = sample.nanmean(0).nan_to_num()
        spread = (sample - mean).square().nanmean(0).sqrt()
        # What training never saw vary must not move an answer.
        self.register_buffer("spread", torch.where(spread > 0, spread + 0.01, 1e9))
        self.register_buffer("mean", mean)
        self.register_buffer("flagged", (sample.isnan().float().mean(0) - 0.5).abs().lt(0.47).nonzero()[:, 0])
        self.width = len(mean) + len(self.flagged)

    def forward(self, matrix: Tensor) -> Tensor:
        unknown = matrix.isnan()
        scaled = torch.where(unknown, 0, (matrix - self.mean) / self.spread)
        return torch.cat([scaled / (1 + scaled.abs() / 4), unknown.float()[:, self.flagged]], 1)


class Perceptron(nn.Module):
    """Months of fares hold few independent days, so it is dropout that keeps this from learning them by heart."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(inputs, width), nn.SiLU(), nn.Dropout(0.1), nn.Linear(width, width), nn.SiLU()
        )
        self.last = nn.Linear(width, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.last(self.hidden(inputs))


def batches(weights: Floats, passes: float, most: int = 4000) -> Tensor:
    """A row of indices for each step, drawn in proportion to the weights."""
    steps = int(np.clip(passes * len(weights) / BATCH, MIN_STEPS, most))
    return torch.multinomial(torch.from_numpy(weights), steps * BATCH, replacement=True).view(steps, BATCH)


def descend(network: nn.Module, loss: Callable[[Tensor], Tensor], batches: Tensor) -> None:
    torch.set_num_threads(1)  # no slower at this size, and the same result on any number of cores
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.4, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches), pct_start=0.1)
    for batch in batches:
        optimiser.zero_grad()
        loss(batch).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    network.eval()
