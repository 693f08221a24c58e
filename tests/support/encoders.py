"""A tiny Hugging Face encoder with random weights."""

import torch
import transformers


def save_random_encoder(directory, words, dtype=torch.float32):
    """Save a one-layer BERT whose vocabulary is `words` to `directory`, and return its path."""
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **shape)
    transformers.BertModel(config).to(dtype).save_pretrained(directory)
    (directory / "vocab.txt").write_text("\n".join(vocabulary))
    return str(directory)
