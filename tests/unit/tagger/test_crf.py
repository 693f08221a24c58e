from itertools import product

import pytest
import torch
from torchcrf import CRF

from latexspark.tagger.crf import IMPOSSIBLE_SCORE, MultiHeadCrf
from latexspark.tagger.tags import BEGIN, INSIDE, OUTSIDE, UNKNOWN_TAG

MASK = torch.ones(1, 4, dtype=torch.bool)


@pytest.fixture
def case():
    torch.manual_seed(0)
    crf = MultiHeadCrf(3)
    torch.nn.init.normal_(crf.transitions)
    return crf.requires_grad_(False), 2 * torch.randn(5, 4, 3), torch.tensor([0, 2, 1, 2, 0])


def create_reference_crf(crf, head):
    single = CRF(3, batch_first=True).requires_grad_(False)
    single.transitions[:] = crf.transitions[head]
    single.transitions[OUTSIDE, INSIDE] = IMPOSSIBLE_SCORE
    single.start_transitions[:] = single.transitions[OUTSIDE]
    single.end_transitions.zero_()
    return single


def test_likelihood_is_that_of_pytorch_crf(case):
    crf, emissions, heads = case
    tags = torch.tensor([[0, 1, 2, 0], [1, 1, 2, 2], [0, 0, 0, 0], [1, 2, 0, 1], [0, 0, 1, 2]])
    expected = [create_reference_crf(crf, head)(emissions[[row]], tags[[row]], MASK) for row, head in enumerate(heads)]
    assert torch.allclose(
        crf.score_paths(emissions, heads, tags) - crf.compute_log_partition(emissions, heads),
        torch.stack(expected),
        atol=1e-5,
    )


def test_posterior_is_that_of_all_paths_under_pytorch_crf(case):
    crf, emissions, heads = case
    posterior, paths = crf.compute_posteriors(emissions, heads), torch.tensor(list(product(range(3), repeat=4)))
    for row, head in enumerate(heads):
        probability = create_reference_crf(crf, head)(
            emissions[row].expand(len(paths), -1, -1), paths, MASK.expand(len(paths), -1), reduction="none"
        ).exp()
        assert torch.allclose(posterior[row, :, 0], probability @ (paths == BEGIN).float(), atol=1e-5)
        span = (paths[:, :3] == torch.tensor([BEGIN, INSIDE, INSIDE])).all(1) & (paths[:, 3] != INSIDE)
        actual = posterior[row, 0, 0] * posterior[row, 1, 1] * posterior[row, 2, 2] * (1 - posterior[row, 3, 2])
        assert torch.allclose(actual, probability[span].sum(), atol=1e-5)


def test_unknown_tag_is_marginalized(case):
    crf, emissions, heads = case

    def score_tag(tag):
        return crf.score_paths(emissions, heads, torch.tensor([[BEGIN, tag, OUTSIDE, BEGIN]] * len(heads)))

    assert torch.allclose(
        score_tag(UNKNOWN_TAG), torch.stack([score_tag(tag) for tag in range(3)]).logsumexp(0), atol=1e-5
    )
