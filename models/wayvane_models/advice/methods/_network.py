"""Fitted policy iteration, in PyTorch: learn what waiting saves, under the policy of waiting where it saves."""

from itertools import product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from wayvane_models.advice.episodes import Episodes
from wayvane_models.fares.data.keys import Floats
from wayvane_models.runtime.networks import Perceptron, Standardise, batches, descend
from wayvane_models.runtime.onnx_model import OnnxModel

MEMBERS, WIDTH = 3, 64
RELABELLINGS = 14
TRUST = 0.55
"""The weight of the network's own estimate in each day of a label: one minus the lambda of TD(lambda)."""
USUAL_MARGIN = 0.02
"""The saving for which a traveller is taken to wait, when the risks of waiting are learnt."""
GAIN = 4
"""Brings shares of a price to about unit size."""
DISCOUNTS, PATIENCE = (0.02, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4), (1, 2, 3, 5, 7, 10, 14, 20, 28, 40)
"""The plans among which a target and a number of days to wait for it are chosen."""


class Ensemble(nn.Module):
    """Its columns are the first of `Outlook`, with the target as a share saved."""

    plans: Tensor

    def __init__(self, standardise: Standardise, members: list[Perceptron], risks: Perceptron, planner: Perceptron):
        super().__init__()
        self.standardise, self.members, self.risks, self.planner = standardise, nn.ModuleList(members), risks, planner
        self.register_buffer("plans", torch.tensor(list(product(DISCOUNTS, PATIENCE))))

    def forward(self, matrix: Tensor) -> Tensor:
        inputs = self.standardise(matrix)
        saving = torch.stack([member(inputs) for member in self.members]).mean(0) / GAIN
        risks, plan = self.risks(inputs), self.plans[self.planner(inputs).argmax(1)]
        sizes = softplus(risks[:, 2:]) / torch.tensor([GAIN, 1 / GAIN])
        return torch.cat([saving, risks[:, :2].sigmoid(), sizes, plan], 1)


def fit_network(matrix: Floats, episodes: Episodes, weights: Floats, seed: int) -> OnnxModel:
    torch.manual_seed(seed)
    standardise = Standardise(matrix)
    inputs = standardise(torch.from_numpy(matrix))
    members = [_fit_saving(inputs, episodes, weights) for _ in range(MEMBERS)]
    saving = np.mean([_saving(member, inputs) for member in members], axis=0)
    risks, planner = _fit_risks(inputs, episodes, saving), _fit_plans(inputs, episodes, saving)
    return OnnxModel.from_torch(Ensemble(standardise, members, risks, planner), matrix)


def _saving(network: Perceptron, inputs: Tensor) -> Floats:
    training = network.training
    with torch.no_grad():
        saving = network.eval()(inputs)[:, 0].numpy() / GAIN
    network.train(training)
    return saving


def _fit_saving(inputs: Tensor, episodes: Episodes, weights: Floats) -> Perceptron:
    network, steps, offered = (
        Perceptron(inputs.shape[1], WIDTH, 1),
        batches(weights, passes=8, most=1500),
        episodes.offered,
    )
    labels, done = torch.zeros(len(inputs)), 0

    def loss(batch: Tensor) -> Tensor:
        nonlocal done
        if done % (len(steps) // RELABELLINGS) == 0:
            saving = _saving(network, inputs) * (done > 0)
            cost = episodes.cost_of_waiting(saving > 0, offered * (1 - saving), TRUST)
            labels[:] = torch.from_numpy(GAIN * np.maximum(1 - cost / offered, -1))
        done += 1
        return (network(inputs[batch])[:, 0] - labels[batch]).square().mean()

    descend(network, loss, steps)
    return network


def _fit_risks(inputs: Tensor, episodes: Episodes, saving: Floats) -> Perceptron:
    change = (
        torch.from_numpy(episodes.cost_of_waiting(saving > USUAL_MARGIN) / episodes.offered - 1).float().clamp(max=1)
    )
    days = torch.from_numpy(episodes.days_to_a_drop()).float()
    network = Perceptron(inputs.shape[1], WIDTH, 4)

    def loss(batch: Tensor) -> Tensor:
        outputs, paid, waited = network(inputs[batch]), change[batch], days[batch]
        lost, wait = softplus(outputs[:, 2:]).T
        early = wait - waited / GAIN
        sizes = (lost - GAIN * paid).square() * (paid > 0)
        sizes += torch.maximum(0.8 * early, -0.2 * early) * (waited > 0)
        happened = torch.stack([waited > 0, paid > 0], 1).float()
        return 4 * binary_cross_entropy_with_logits(outputs[:, :2], happened) + sizes.mean()

    descend(network, loss, batches(np.ones(len(inputs), np.float32), passes=6, most=1500))
    return network


def _fit_plans(inputs: Tensor, episodes: Episodes, saving: Floats) -> Perceptron:
    """What each plan saves, above all where the advice is to wait."""
    costs = episodes.cost_of_plans(DISCOUNTS, PATIENCE).reshape(len(inputs), -1)
    labels = torch.from_numpy(GAIN * np.maximum(1 - costs / episodes.offered[:, None], -1)).float()
    network = Perceptron(inputs.shape[1], WIDTH, labels.shape[1])
    steps = batches(np.where(saving > 0, 1, 0.1).astype(np.float32), passes=4, most=1000)
    descend(network, lambda batch: (network(inputs[batch]) - labels[batch]).square().mean(), steps)
    return network
