"""Encoders that map a batch of segments to one vector for each token."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from latexspark.arrays.hashing import HashIndex
from latexspark.errors import InputError
from latexspark.tagger.architecture import Architecture
from latexspark.tagger.inputs import CHARACTER_ID_COUNT, FEATURE_ID_COUNT, SegmentBatch

_CHARACTER_EMBEDDING_SIZE = 12
_EMBEDDING_INIT_STD = 0.1
_UNKNOWN_WORD_RATE = 0.4  # in training, these words keep only their character features
_MASKED_WORD_RATE = 0.1  # and these lose them too, so the model must use the context
_BILSTM_DROPOUT, _TRANSFORMER_DROPOUT = 0.5, 0.1
_MAX_SUBWORD_COUNT = 512


@dataclass(frozen=True, kw_only=True)
class TrainingSchedule:
    encoder_learning_rate: float
    head_learning_rate: float
    early_stopping_epochs: int  # epochs without improvement before training stops
    warm_up_steps: int  # over which the encoder's learning rate rises linearly


class Encoder(nn.Module):
    schedule: ClassVar[TrainingSchedule]
    output_size: int

    def to_tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


class BiLstmEncoder(Encoder):
    """A BiLSTM over word embeddings and a character CNN."""

    schedule = TrainingSchedule(
        encoder_learning_rate=4e-3, head_learning_rate=1e-2, early_stopping_epochs=3, warm_up_steps=1
    )
    vocabulary_hashes: Tensor
    pretrained_hashes: Tensor
    pretrained_vectors: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        size, (pretrained_count, pretrained_size) = architecture.hidden_size, architecture.pretrained_shape
        self.output_size = 2 * size
        self.register_buffer("vocabulary_hashes", torch.zeros(architecture.vocabulary_size, dtype=torch.int64))
        self.register_buffer("pretrained_hashes", torch.zeros(pretrained_count, dtype=torch.int64))
        # Row 0 of both word tables is the unknown word.
        self.register_buffer("pretrained_vectors", torch.zeros(pretrained_count + 1, pretrained_size).half())
        self.pretrained_projection = nn.Linear(pretrained_size, size, bias=False) if pretrained_count else None
        self.word_embedding = nn.Embedding(architecture.vocabulary_size + 1, size)
        self.character_embedding = nn.Embedding(CHARACTER_ID_COUNT, _CHARACTER_EMBEDDING_SIZE, padding_idx=0)
        self.convolution = nn.Linear(3 * _CHARACTER_EMBEDDING_SIZE, size)
        self.token_feature_embedding = nn.EmbeddingBag(FEATURE_ID_COUNT, size, mode="sum", padding_idx=0)
        self.segment_feature_embedding = nn.EmbeddingBag(FEATURE_ID_COUNT, size, mode="mean", padding_idx=0)
        self.dropout = nn.Dropout(_BILSTM_DROPOUT)
        self.lstm = nn.LSTM(size, size, batch_first=True, bidirectional=True)
        for embedding in (self.word_embedding, self.token_feature_embedding, self.segment_feature_embedding):
            nn.init.normal_(embedding.weight, std=_EMBEDDING_INIT_STD)

    @cached_property
    def _vocabulary_index(self) -> HashIndex:
        return HashIndex(self.vocabulary_hashes.cpu().numpy().view(np.uint64))

    @cached_property
    def _pretrained_index(self) -> HashIndex:
        return HashIndex(self.pretrained_hashes.cpu().numpy().view(np.uint64))

    def forward(self, batch: SegmentBatch) -> Tensor:
        source, token_index = batch.source, batch.token_index.ravel()
        inverse_index, word_hashes = pd.factorize(source.tokens.token_hash[token_index])
        representative = np.zeros(len(word_hashes), np.int64)
        representative[inverse_index] = token_index
        words = self._embed_words(word_hashes, source.tokens.character_ids[representative])  # [distinct words, size]
        token_features = self.token_feature_embedding(
            self.to_tensor(source.tokens.token_feature_ids[token_index]).int()
        )
        inputs = (words[self.to_tensor(inverse_index)] + token_features).view(*batch.token_index.shape, -1)
        segment_feature_ids = self.to_tensor(source.segment_feature_ids[batch.segment_index]).int()
        inputs = inputs + self.segment_feature_embedding(segment_feature_ids).unsqueeze(1)
        inputs = inputs * self.to_tensor(batch.token_mask).unsqueeze(2)
        return self.dropout(self.lstm(self.dropout(inputs))[0])  # [segments, tokens, output size]

    def _embed_words(self, word_hashes: np.ndarray, character_ids: np.ndarray) -> Tensor:
        characters = nn.functional.pad(self.to_tensor(character_ids).long(), (1, 1))
        trigrams = self.character_embedding(characters.unfold(1, 3, 1)).flatten(2)  # [words, characters, 3 * size]
        word_ids = self.to_tensor(self._vocabulary_index.find_indices(word_hashes) + 1)
        if self.training:
            word_ids = word_ids * (torch.rand(len(word_ids), device=word_ids.device) > _UNKNOWN_WORD_RATE)
        words = self.convolution(trigrams).amax(1).tanh() + self.word_embedding(word_ids)
        if self.pretrained_projection is not None:
            pretrained_ids = self.to_tensor(self._pretrained_index.find_indices(word_hashes) + 1)
            words = words + self.pretrained_projection(self.pretrained_vectors[pretrained_ids].float())
        if self.training:
            words = words * (torch.rand(len(word_ids), 1, device=word_ids.device) > _MASKED_WORD_RATE)
        return words


class TransformerEncoder(Encoder):
    """Any Hugging Face encoder. A token's vector is that of its first subword."""

    schedule = TrainingSchedule(
        encoder_learning_rate=5e-5, head_learning_rate=2e-3, early_stopping_epochs=1, warm_up_steps=30
    )

    def __init__(self, name: str, files: Mapping[str, bytes]) -> None:
        """Download the model `name`, or build it with uninitialized weights from its config and tokenizer `files`."""
        super().__init__()
        try:
            from transformers import AutoConfig, AutoModel, AutoTokenizer
        except ImportError:
            raise InputError(f"The encoder '{name}' needs the `transformers` extra: pip install transformers") from None
        with TemporaryDirectory() as directory:
            for file_name, content in files.items():
                (Path(directory) / Path(file_name).name).write_bytes(content)
            source = directory if files else name
            try:
                config = AutoConfig.from_pretrained(source, trust_remote_code=False)
                self.tokenizer = AutoTokenizer.from_pretrained(source, add_prefix_space=True, trust_remote_code=False)
                load_model = AutoModel.from_config if files else AutoModel.from_pretrained
                # A checkpoint may be bfloat16, which NumPy cannot store and which is too coarse for fine-tuning.
                self.transformer = load_model(config if files else source, trust_remote_code=False).float()
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot load the encoder '{name}': {error}") from None
            config.save_pretrained(directory)
            self.tokenizer.save_pretrained(directory)
            self.files = {path.name: path.read_bytes() for path in Path(directory).iterdir()}
        self.output_size = config.hidden_size
        # The input embeddings are a third of the weights or more, and a catalog would update few of them.
        self.transformer.get_input_embeddings().requires_grad_(False)
        self.token_feature_embedding = nn.EmbeddingBag(FEATURE_ID_COUNT, self.output_size, mode="sum", padding_idx=0)
        nn.init.zeros_(self.token_feature_embedding.weight)
        self.dropout = nn.Dropout(_TRANSFORMER_DROPOUT)

    def forward(self, batch: SegmentBatch) -> Tensor:
        tokens = batch.source.tokens
        texts = [
            tokens.surface_form[token_index[token_mask]].tolist()
            for token_index, token_mask in zip(batch.token_index, batch.token_mask, strict=True)
        ]
        subwords = self.tokenizer(
            texts,
            is_split_into_words=True,
            padding=True,
            truncation=True,
            max_length=_MAX_SUBWORD_COUNT,
            return_tensors="np",
        )
        first_subword = np.zeros(batch.token_index.shape, np.int64)
        for row in range(len(texts)):
            for subword_index, token_offset in reversed(list(enumerate(subwords.word_ids(row)))):
                if token_offset is not None:
                    first_subword[row, token_offset] = subword_index
        states = self.transformer(**{name: self.to_tensor(ids) for name, ids in subwords.items()}).last_hidden_state
        states = states.gather(1, self.to_tensor(first_subword).unsqueeze(2).expand(-1, -1, self.output_size))
        feature_ids = self.to_tensor(tokens.token_feature_ids[batch.token_index.ravel()]).int()
        return self.dropout(states + self.token_feature_embedding(feature_ids).view_as(states))
