"""Masked multi-task training, with early stopping."""

import copy
import math
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from latexspark.arrays.types import BoolArray
from latexspark.config import TrainingConfig
from latexspark.progress import log
from latexspark.tagger.architecture import BILSTM, Architecture
from latexspark.tagger.inputs import SegmentBatch, Segments, Targets
from latexspark.tagger.model import Tagger
from latexspark.tagger.network import Network, select_device, serialize_network
from latexspark.tagger.word_vectors import read_word_vectors

_SPARSE_FEATURE_LEARNING_RATE = 1e-3
_MAX_VOCABULARY_SIZE = 50_000
_MAX_GRADIENT_NORM = 5.0
_VALIDATION_BATCH_SIZE = 128
_MIN_RELATIVE_IMPROVEMENT, _MIN_ABSOLUTE_IMPROVEMENT = 0.005, 1e-4


def train_tagger(
    architecture: Architecture, segments: Segments, targets: Targets, config: TrainingConfig, batch_size: int = 32
) -> Tagger:
    """Train a tagger. `config` and `segments` determine the encoder and vocabulary of the returned architecture."""
    with torch.random.fork_rng():
        torch.manual_seed(config.seed)
        network = _initialize_network(architecture, segments, config).to(select_device())
        _fit_network(network, segments, targets, config, batch_size)
    return Tagger(architecture=network.architecture, arrays=serialize_network(network))


def _initialize_network(architecture: Architecture, segments: Segments, config: TrainingConfig) -> Network:
    if config.encoder != BILSTM:
        return Network(replace(architecture, encoder=config.encoder))
    word_counts = pd.Series(segments.tokens.token_hash.view(np.int64)).value_counts()
    vocabulary = np.sort(word_counts[word_counts > 1].index[:_MAX_VOCABULARY_SIZE].to_numpy())
    hashes, vectors = np.zeros(0, np.uint64), np.zeros((0, 0))
    if config.word_vectors:
        hashes, vectors = read_word_vectors(config.word_vectors, segments.tokens.token_hash)
    network = Network(replace(architecture, vocabulary_size=len(vocabulary), pretrained_shape=vectors.shape))
    network.encoder.get_buffer("vocabulary_hashes")[:] = torch.tensor(vocabulary)
    network.encoder.get_buffer("pretrained_hashes")[:] = torch.tensor(hashes.view(np.int64))
    network.encoder.get_buffer("pretrained_vectors")[1:] = torch.tensor(vectors)
    return network


def _compute_losses(network: Network, batch: SegmentBatch, targets: Targets) -> Tensor:
    """Return, for each query, -log(confidence * P(tags) + (1 - confidence)), which tolerates wrong labels."""
    to_tensor, crf = network.encoder.to_tensor, network.crf
    emissions, head_index = network(batch)
    tags = to_tensor(targets.tags[batch.position_index] * batch.position_mask).long()
    log_probability = crf.score_paths(emissions, head_index, tags) - crf.compute_log_partition(emissions, head_index)
    confidence = to_tensor(targets.label_confidence[batch.query_index]).float()
    return -torch.logaddexp(confidence.log() + log_probability, (1 - confidence).log())


@torch.no_grad()
def _compute_squared_error(network: Network, segments: Segments, targets: Targets, query_mask: BoolArray) -> float:
    """Return the early stopping metric. A few confident errors raise the log loss long before accuracy peaks."""
    network.eval()
    batches = segments.iterate_batches(query_mask, _VALIDATION_BATCH_SIZE)
    return torch.cat([(-_compute_losses(network, batch, targets)).expm1() ** 2 for batch in batches]).mean().item()


def _create_optimizer(network: Network) -> tuple[torch.optim.Optimizer, LambdaLR]:
    schedule = network.encoder.schedule
    heads = [network.output_weights, network.output_bias, network.emission_feature_weights, network.crf.transitions]
    parameter_groups = [
        {"params": network.encoder.parameters(), "lr": schedule.encoder_learning_rate},
        {"params": heads, "lr": schedule.head_learning_rate},
        {"params": [network.sparse_feature_weights], "lr": _SPARSE_FEATURE_LEARNING_RATE},
    ]
    optimizer = torch.optim.AdamW(parameter_groups, fused=True)
    factors = [lambda step: min(1, (step + 1) / schedule.warm_up_steps), lambda _: 1, lambda _: 1]
    return optimizer, LambdaLR(optimizer, factors)


def _fit_network(
    network: Network, segments: Segments, targets: Targets, config: TrainingConfig, batch_size: int
) -> None:
    is_labelled = targets.label_confidence > 0
    training_mask, held_out_mask = is_labelled & ~targets.is_held_out, is_labelled & targets.is_held_out
    if not training_mask.any():
        return
    validation_mask = held_out_mask if held_out_mask.any() else training_mask
    schedule, random = network.encoder.schedule, np.random.default_rng(config.seed)
    optimizer, scheduler = _create_optimizer(network)
    # An epoch that ends within the warm-up shows no improvement, so an epoch makes several passes over a small set.
    steps_per_pass = len(np.unique(segments.queries.segment_index[training_mask])) / batch_size
    pass_count = math.ceil(schedule.warm_up_steps / math.ceil(steps_per_pass))
    # A moving average of the weights over about one epoch has less variance than the last weights.
    steps_per_epoch = pass_count * steps_per_pass
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(steps_per_epoch / (steps_per_epoch + 1)))
    averaged_network = cast(Network, average.module)

    best_error = _compute_squared_error(averaged_network, segments, targets, validation_mask)
    best_epoch, best_state = 0, copy.deepcopy(network.state_dict())
    for epoch in range(1, config.max_epochs + 1):
        network.train()
        for batch in chain(*(segments.iterate_batches(training_mask, batch_size, random) for _ in range(pass_count))):
            optimizer.zero_grad()
            (_compute_losses(network, batch, targets).sum() / batch_size).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
            optimizer.step()
            scheduler.step()
            average.update_parameters(network)
        error = _compute_squared_error(averaged_network, segments, targets, validation_mask)
        log.info("  epoch %d: held-out error %.4f", epoch, error)
        if error < (1 - _MIN_RELATIVE_IMPROVEMENT) * best_error - _MIN_ABSOLUTE_IMPROVEMENT:
            best_error, best_epoch, best_state = error, epoch, copy.deepcopy(averaged_network.state_dict())
        elif epoch - best_epoch >= schedule.early_stopping_epochs:
            break
    network.load_state_dict(best_state)
