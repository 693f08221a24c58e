import subprocess
import sys

import numpy as np
import safetensors.numpy
import torch

from latexspark.config import TrainingConfig
from latexspark.tagger.architecture import Architecture, deserialize_architecture, serialize_architecture
from latexspark.tagger.inputs import Targets
from latexspark.tagger.model import Tagger
from latexspark.tagger.tags import BEGIN, INSIDE, OUTSIDE
from latexspark.tagger.training import train_tagger
from tests.support.encoders import save_random_encoder

ARCHITECTURE = Architecture(head_count=1, emission_feature_priors=[(1, 0, 0)])
TARGETS = Targets(
    tags=np.array([OUTSIDE, BEGIN, INSIDE, OUTSIDE, BEGIN, OUTSIDE]),
    label_confidence=np.ones(2),
    is_held_out=np.zeros(2, bool),
)


def save_and_load(tagger):
    return Tagger(
        architecture=deserialize_architecture(serialize_architecture(tagger.architecture)),
        arrays=safetensors.numpy.load(safetensors.numpy.save(dict(tagger.arrays))),
    )


def test_stored_bilstm_reproduces_its_training_tags(segments):
    tagger = save_and_load(train_tagger(ARCHITECTURE, segments, TARGETS, TrainingConfig()))
    assert ((tagger.compute_posteriors(segments)[:, 0] > 0.5) == (TARGETS.tags == BEGIN)).all()


def test_encoder_with_bfloat16_weights_is_saved_and_loaded(segments, tmp_path):
    encoder = save_random_encoder(tmp_path, sorted(segments.tokens.surface_form), torch.bfloat16)
    tagger = train_tagger(ARCHITECTURE, segments, TARGETS, TrainingConfig(encoder=encoder, max_epochs=1))
    begin_probability = save_and_load(tagger).compute_posteriors(segments)[:, 0]
    assert begin_probability[TARGETS.tags == BEGIN].mean() > begin_probability[TARGETS.tags != BEGIN].mean() + 0.05


def test_stored_architecture_omits_defaults():
    assert serialize_architecture(ARCHITECTURE) == {"heads": 1, "hint_weights": [[1.0, 0.0, 0.0]]}


def test_only_training_and_queries_import_torch():
    modules = ", ".join(f"latexspark.tagger.{name}" for name in ("decoding", "model", "tags", "word_vectors"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"], check=True)
