"""One shared encoder with a CRF head for each task, and its stored form."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from latexspark.arrays.hashing import combine_hashes
from latexspark.arrays.types import FloatArray
from latexspark.tagger.architecture import BILSTM, Architecture
from latexspark.tagger.crf import IMPOSSIBLE_SCORE, MultiHeadCrf
from latexspark.tagger.encoders import BiLstmEncoder, Encoder, TransformerEncoder
from latexspark.tagger.inputs import SegmentBatch
from latexspark.tagger.tags import TAG_COUNT

# The stored key of each parameter, buffer or submodule. The keys are part of the model format and must not change.
_STORED_KEYS = {
    "output_weights": "output",
    "output_bias": "bias",
    "emission_feature_weights": "hint_weights",
    "sparse_feature_weights": "clue_weights",
    "crf.transitions": "crf.transitions",
    "encoder.vocabulary_hashes": "encoder.word_keys",
    "encoder.pretrained_hashes": "encoder.pretrained_keys",
    "encoder.pretrained_vectors": "encoder.pretrained",
    "encoder.pretrained_projection": "encoder.project",
    "encoder.word_embedding": "encoder.words",
    "encoder.character_embedding": "encoder.letters",
    "encoder.convolution": "encoder.convolution",
    "encoder.token_feature_embedding": "encoder.traits",
    "encoder.segment_feature_embedding": "encoder.about",
    "encoder.lstm": "encoder.lstm",
    "encoder.transformer": "encoder.model",
}
_FILE_KEY_PREFIX = "files/"


def select_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Network(nn.Module):
    """Before training, the emissions depend only on the emission features. Training learns a residual."""

    def __init__(self, architecture: Architecture, encoder_files: Mapping[str, bytes] | None = None) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder: Encoder = (
            BiLstmEncoder(architecture)
            if architecture.encoder == BILSTM
            else TransformerEncoder(architecture.encoder, encoder_files or {})
        )
        head_count = architecture.head_count
        priors = torch.tensor(architecture.emission_feature_priors, dtype=torch.float32).view(-1, TAG_COUNT)
        self.output_weights = nn.Parameter(torch.zeros(head_count, self.encoder.output_size, TAG_COUNT))
        self.output_bias = nn.Parameter(torch.zeros(head_count, 1, TAG_COUNT))
        self.emission_feature_weights = nn.Parameter(priors.repeat(head_count, 1, 1))
        self.sparse_feature_weights = nn.Parameter(torch.zeros(architecture.sparse_bucket_count, TAG_COUNT))
        self.crf = MultiHeadCrf(head_count)

    def forward(self, batch: SegmentBatch) -> tuple[Tensor, Tensor]:
        """Return the emissions [queries, tokens, tags] and the head indices [queries] of the queries in `batch`."""
        to_tensor, source = self.encoder.to_tensor, batch.source
        head_index = source.queries.head_index[batch.query_index]
        heads = to_tensor(head_index)
        states = self.encoder(batch)[to_tensor(batch.segment_row)]  # [queries, tokens, output size]
        emissions = torch.baddbmm(self.output_bias[heads], states, self.output_weights[heads])
        emission_features = to_tensor(source.emission_features[batch.position_index])
        emissions = emissions + emission_features @ self.emission_feature_weights[heads]
        if bucket_count := self.architecture.sparse_bucket_count:
            sparse_features = source.tokens.sparse_features[batch.token_index[batch.segment_row]]
            buckets = combine_hashes(sparse_features, head_index[:, None, None]) % np.uint64(bucket_count)
            emissions = emissions + self.sparse_feature_weights[to_tensor(buckets.astype(np.int64))].sum(2)
        padding = emissions.new_tensor([0, IMPOSSIBLE_SCORE, IMPOSSIBLE_SCORE])
        return torch.where(to_tensor(batch.position_mask).unsqueeze(2), emissions, padding), heads

    @torch.inference_mode()
    def compute_posteriors(self, batch: SegmentBatch) -> FloatArray:
        return self.crf.compute_posteriors(*self(batch)).cpu().numpy()


def serialize_network(network: Network) -> dict[str, np.ndarray]:
    """Return the weights of `network`, and the files of a Hugging Face encoder, under their stored keys."""
    weights = {_get_stored_key(name): value.cpu().numpy() for name, value in network.state_dict().items()}
    files = network.encoder.files if isinstance(network.encoder, TransformerEncoder) else {}
    return weights | {_FILE_KEY_PREFIX + name: np.frombuffer(content, np.uint8) for name, content in files.items()}


def deserialize_network(architecture: Architecture, arrays: Mapping[str, np.ndarray]) -> Network:
    """Return the network that `serialize_network` stored as `arrays`, in evaluation mode."""
    files = {
        key.removeprefix(_FILE_KEY_PREFIX): array.tobytes()
        for key, array in arrays.items()
        if key.startswith(_FILE_KEY_PREFIX)
    }
    with torch.random.fork_rng([]):  # weight initialization must not advance the caller's generator
        network = Network(architecture, files)
    weights = {name: torch.from_numpy(arrays[_get_stored_key(name)]) for name in network.state_dict()}
    network.load_state_dict(weights, assign=True)  # avoids a second copy of a transformer
    return network.to(select_device()).eval()


def _get_stored_key(parameter_name: str) -> str:
    """Map the first two components of `parameter_name`; torch and transformers define the remaining ones."""
    components = parameter_name.split(".")
    return ".".join([_STORED_KEYS[".".join(components[:2])], *components[2:]])
