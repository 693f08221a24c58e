"""A linear-chain CRF for each head, all evaluated in one pass."""

import torch
from torch import Tensor, nn

from latexspark.tagger.tags import BEGIN, INSIDE, OUTSIDE, TAG_COUNT, UNKNOWN_TAG

IMPOSSIBLE_SCORE = -30.0


class MultiHeadCrf(nn.Module):
    """Scores each row of `emissions` [rows, tokens, tags] with the transitions of its `head_index` [rows].

    All rows have the same length. A padding token is OUTSIDE with certainty, and has ordinary transitions.
    """

    def __init__(self, head_count: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(head_count, TAG_COUNT, TAG_COUNT))  # [head, from, to]

    def _select_transitions(self, head_index: Tensor) -> Tensor:
        transitions = self.transitions[head_index]
        transitions[:, OUTSIDE, INSIDE] = IMPOSSIBLE_SCORE
        return transitions

    def compute_log_partition(self, emissions: Tensor, head_index: Tensor) -> Tensor:
        transitions, (first, *rest) = self._select_transitions(head_index), emissions.unbind(1)
        scores = transitions[:, OUTSIDE] + first  # [rows, tags]
        for emission in rest:
            scores = (scores.unsqueeze(2) + transitions).logsumexp(1) + emission
        return scores.logsumexp(1)  # [rows]

    def score_paths(self, emissions: Tensor, head_index: Tensor, tags: Tensor) -> Tensor:
        """Return the score of `tags`, marginalized over the positions that are `UNKNOWN_TAG`."""
        if (is_unknown := tags == UNKNOWN_TAG).any():
            is_allowed = is_unknown.unsqueeze(2) | (tags.unsqueeze(2) == torch.arange(TAG_COUNT, device=tags.device))
            return self.compute_log_partition(emissions + IMPOSSIBLE_SCORE * ~is_allowed, head_index)
        previous_tags = nn.functional.pad(tags[:, :-1], (1, 0), value=OUTSIDE)  # [rows, tokens]
        transition_scores = self._select_transitions(head_index).flatten(1).gather(1, previous_tags * TAG_COUNT + tags)
        return transition_scores.sum(1) + emissions.gather(2, tags.unsqueeze(2)).sum((1, 2))  # [rows]

    def compute_posteriors(self, emissions: Tensor, head_index: Tensor) -> Tensor:
        """Return P(B), P(I | previous is B) and P(I | previous is I), as [rows, tokens, 3].

        The probability of any span is a product of these.
        """
        # Rows come last, which is much faster.
        transitions = self._select_transitions(head_index).exp().permute(1, 2, 0).contiguous()  # [from, to, rows]
        weights = emissions.softmax(2).permute(1, 2, 0).contiguous()  # [tokens, tags, rows]
        for position in range(len(weights) - 1, 0, -1):
            backward_message = (transitions * weights[position]).sum(1)  # [tags, rows]
            weights[position - 1] *= backward_message / backward_message.sum(0)
        conditionals = transitions * weights.unsqueeze(1)  # [tokens, from, to, rows]
        conditionals /= conditionals.sum(2, keepdim=True)
        marginals = [conditionals[0, OUTSIDE]]  # each [tags, rows]
        for conditional in conditionals[1:]:
            marginals.append((marginals[-1].unsqueeze(1) * conditional).sum(0))
        columns = [torch.stack(marginals)[:, BEGIN], conditionals[:, BEGIN, INSIDE], conditionals[:, INSIDE, INSIDE]]
        return torch.stack(columns, 2).transpose(0, 1)
