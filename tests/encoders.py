"""A tiny encoder with random weights, so that no test needs a download."""

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from tests.tables import rows

WORDS = ["red", "green", "blue", "a", "the", "very", "thing"]


def write_encoder(folder, seed=0, kind=BertModel, **config):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "max_position_embeddings": 24}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
    torch.manual_seed(seed)
    kind(BertConfig(vocab_size=len(vocabulary), **sizes | layers | config)).save_pretrained(folder)
    return str(folder)


def colours(count):
    """Distinct texts of many lengths, each labelled by the colour in it."""
    return rows(*((f"{'very ' * (n % 7)}{WORDS[n % 3]} {n}", WORDS[n % 3]) for n in range(count)))
