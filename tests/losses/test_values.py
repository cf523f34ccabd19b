"""Each loss against values worked out on paper."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from aspectsum.data.batches.batch import Encoded, collate
from aspectsum.losses import Consistency, DocumentAspects, Likelihood, SummaryAspects
from aspectsum.losses.ailoss import aspect_progress
from aspectsum.losses.distances import symmetric_kl


def row(token_aspects, known=(True, True)):
    """A summary over two aspects. Its last token is the end token."""
    labels = np.array([*token_aspects, -1])
    lengths = np.array([(labels == aspect).sum() for aspect in (0, 1)])
    one = np.zeros(1)
    return Encoded(
        one,
        one,
        0,
        one[:0],
        np.zeros(len(labels)),
        labels,
        len(labels),
        lengths,
        lengths > 0,
        np.array(known),
    )


def output(batch, document=(0.5, 0.5)):
    """Both decoder probes say 0.5 everywhere."""
    halves = torch.zeros(*batch.target.shape, 2)
    documents = torch.logit(torch.tensor([document] * len(batch)))
    return SimpleNamespace(document_logits=documents, summary_logits=halves, consistency_logits=halves)


UNLABELLED = row([-1, -1], known=(False, False))


def test_progress_holds_while_another_aspect_is_written_and_is_0_for_an_absent_one():
    progress = aspect_progress(torch.tensor([[0, 1, 1, 0, -1]]), torch.tensor([[2, 2, 0]]))
    assert progress[0].tolist() == [[0, 0, 0], [0.5, 0, 0], [0.5, 0.5, 0], [0.5, 1, 0], [1, 1, 0]]


def test_l1_sums_over_aspects_and_averages_over_labelled_examples():
    batch = collate([row([0]), row([0, 1]), UNLABELLED])
    expected = ((0.2**2 + 0.4**2) + (0.2**2 + 0.6**2)) / 2
    assert DocumentAspects()(output(batch, (0.8, 0.4)), batch) == pytest.approx(expected)


def test_l1_leaves_out_an_unknown_aspect():
    batch = collate([row([0], known=(True, False))])
    assert DocumentAspects()(output(batch, (0.8, 0.4)), batch) == pytest.approx(0.2**2)


def test_l2_averages_over_labelled_tokens():
    batch = collate([row([0, 0, 1]), row([1]), UNLABELLED])
    # The ramps are (0, ½, 1, 1) and (0, 0, 0, 1), then (0, 0) and (0, 1). All but the ½ are ½ from the probe.
    assert SummaryAspects()(output(batch), batch) == pytest.approx(11 * 0.25 / 6)


def test_l3_scales_the_ramp_by_the_encoder_probe():
    batch = collate([row([0, 0])])
    # The targets are (0, 0.4, 0.8), and (0, 0, 0) for the absent aspect.
    expected = (0.5**2 + 0.1**2 + 0.3**2 + 3 * 0.5**2) / 3
    assert Consistency()(output(batch, (0.8, 0.4)), batch) == pytest.approx(expected)


def test_l3_without_labels_takes_the_share_written_as_every_ramp():
    batch = collate([UNLABELLED])
    # The targets are (0, 0.4, 0.8) and (0, 0.2, 0.4).
    expected = (0.5**2 + 0.1**2 + 0.3**2 + 0.5**2 + 0.3**2 + 0.1**2) / 3
    assert Consistency()(output(batch, (0.8, 0.4)), batch) == pytest.approx(expected)


def test_l4_averages_over_tokens():
    batch = collate([row([0]), row([])])
    log_probs = torch.tensor([[0.5, 0.25], [0.125, 1.0]]).log()
    assert Likelihood()(SimpleNamespace(target_log_probs=log_probs), batch) == pytest.approx(2 * math.log(2))


def test_symmetric_kl_is_the_sum_of_both_divergences():
    def kl(p, q):
        return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))

    distance = symmetric_kl(torch.logit(torch.tensor(0.8)), torch.tensor(0.3))
    assert distance == pytest.approx(kl(0.8, 0.3) + kl(0.3, 0.8))


def test_l1_with_symmetric_kl():
    batch = collate([row([0])])
    # Both targets are 1e-4 from the edge: (½ - 1e-4) × ln(9999) each.
    loss = DocumentAspects(distance="symmetric_kl")(output(batch), batch)
    assert loss == pytest.approx(2 * 0.4999 * math.log(9999), rel=1e-4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_symmetric_kl_is_finite_at_the_edges(dtype):
    logits = torch.tensor([-6e4, -6e4, 6e4, 6e4], dtype=dtype, requires_grad=True)
    distance = symmetric_kl(logits, torch.tensor([0, 1, 0, 1], dtype=dtype))
    distance.sum().backward()
    assert distance.isfinite().all()
    assert logits.grad.isfinite().all()
