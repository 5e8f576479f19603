"""Stage two of `dc-airfare`, in PyTorch. It trains on a GPU where there is one."""

import copy

import torch
from torch import Tensor, nn

from wayvane_models.fares.data.keys import Floats
from wayvane_models.fares.features.external import BUCKETS
from wayvane_models.fares.methods.dc_airfare import OUTPUT_LEAD, Inputs
from wayvane_models.processes import cores
from wayvane_models.runtime.onnx_model import OnnxModel

KERNELS = ((1, 3), (3, 1), (1, 5), (5, 1), (3, 3))
CHANNELS, VECTOR, EMBEDDING = 8, 16, 4
BATCH, MAX_EPOCHS, PATIENCE = 64, 40, 4
MAX_SLICES_SEEN = 100_000
"""Over all epochs. It bounds the time on a large history."""


def _branch(kernel: tuple[int, int]) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, CHANNELS, kernel, padding="same"),
        nn.ReLU(),
        nn.MaxPool2d((2, 1)),
        nn.Conv2d(CHANNELS, CHANNELS, 3, padding="same"),
        nn.ReLU(),
        nn.MaxPool2d((2, 1)),
        nn.Dropout(0.2),
        nn.Flatten(),
        nn.Linear(CHANNELS * 10 * 7, VECTOR),
        nn.ReLU(),
    )


class SliceReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.normalise = nn.BatchNorm2d(1)
        self.branches = nn.ModuleList(map(_branch, KERNELS))

    def forward(self, cells: Tensor) -> Tensor:
        cells = self.normalise(cells)
        return torch.cat([branch(cells) for branch in self.branches], 1)


class Network(nn.Module):
    def __init__(self, calendar_width: int) -> None:
        super().__init__()
        self.last_week, self.next_week = SliceReader(), SliceReader()
        self.names = nn.Embedding(BUCKETS, EMBEDDING, _weight=torch.zeros(BUCKETS, EMBEDDING))
        width = 2 * len(KERNELS) * VECTOR + calendar_width + 2 * EMBEDDING
        self.head = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, len(OUTPUT_LEAD)))

    def forward(self, slices: Tensor, calendar: Tensor, names: Tensor) -> Tensor:
        read = self.last_week(slices[:, :1]), self.next_week(slices[:, 1:])
        return self.head(torch.cat([*read, calendar, self.names(names).flatten(1)], 1))


def fit_network(inputs: Inputs, moves: Floats, seed: int) -> OnnxModel:
    """The slices come in the order of time, and the last of them decide when to stop. Then they are learnt too."""
    torch.manual_seed(seed)
    torch.set_num_threads(cores())
    torch.backends.cudnn.deterministic = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    *tensors, actual = (torch.from_numpy(array).to(device) for array in (*inputs, moves))
    network = Network(inputs.calendar.shape[1]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)

    def loss(rows: Tensor) -> Tensor:
        known = ~actual[rows].isnan()
        errors = network(*(tensor[rows] for tensor in tensors)) - actual[rows].nan_to_num()
        return (errors.abs() * known).sum() / known.sum().clamp(min=1)

    def epoch(rows: Tensor) -> None:
        network.train()
        for batch in torch.split(rows[torch.randperm(len(rows))], BATCH):
            optimiser.zero_grad()
            loss(batch).backward()  # type: ignore[no-untyped-call]
            optimiser.step()

    fitted = int(len(moves) * 0.85)
    best, weights, waited = float("inf"), network.state_dict(), 0
    for _ in range(min(MAX_EPOCHS, MAX_SLICES_SEEN // len(moves))):
        epoch(torch.arange(fitted))
        network.eval()
        with torch.no_grad():
            error, waited = loss(torch.arange(fitted, len(moves))).item(), waited + 1
        if error < best:
            best, weights, waited = error, copy.deepcopy(network.state_dict()), 0
        if waited == PATIENCE:
            break
    network.load_state_dict(weights)
    epoch(torch.cat([torch.arange(len(moves)), torch.arange(fitted, len(moves))]))
    return OnnxModel.from_torch(network.to(memory_format=torch.contiguous_format), *inputs)
