import pytest
import torch
from torch import nn

from aspectsum.networks.inference_copy import InferenceCopy

CHANGES = {
    "scaled": lambda network: network[0].weight.data.mul_(0.5),
    "one number": lambda network: network[0].weight.data[3, 5].add_(1e-3),
    "signs": lambda network: network[0].weight.data.neg_(),
    "rows swapped": lambda network: network[0].weight.data.copy_(network[0].weight.data.flip(0)),
    "columns swapped": lambda network: network[0].weight.data.copy_(network[0].weight.data.flip(1)),
    "a bias": lambda network: network[0].bias.data.zero_(),
    "a buffer": lambda network: network[1].running_mean.data.add_(1),
    "a new layer": lambda network: network.append(nn.Linear(8, 8)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_copy_is_kept_until_any_weight_changes(change):
    network, cache = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8)), InferenceCopy()
    first = cache.get(network, "bf16")
    assert cache.get(network, "bf16") is first
    CHANGES[change](network)
    assert cache.get(network, "bf16") is not first


def test_checking_draws_no_random_number():
    network, state = nn.Linear(13, 2), torch.get_rng_state()
    InferenceCopy().get(network, "fp32")
    assert torch.equal(torch.get_rng_state(), state)
