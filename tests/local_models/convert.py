"""SmolLM2 from Hugging Face's format to llama.cpp's. conda-forge's build has no converter."""

import json

import gguf
from safetensors.torch import load_file
from tokenizers import Tokenizer

_QUANTISED = gguf.GGMLQuantizationType.Q8_0


def convert(snapshot, target):
    config = json.loads((snapshot / "config.json").read_text("utf-8"))
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[gguf.MODEL_ARCH.LLAMA])
    _add_shape(writer, config)
    _add_tokenizer(writer, snapshot)
    _add_weights(writer, config, load_file(snapshot / "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer, config):
    setters = {
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "max_position_embeddings": writer.add_context_length,
        "num_attention_heads": writer.add_head_count,
        "num_hidden_layers": writer.add_block_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }
    for key, add in setters.items():
        add(config[key])


def _add_tokenizer(writer, snapshot):
    tokenizer = Tokenizer.from_file(str(snapshot / "tokenizer.json"))
    ids, control = range(tokenizer.get_vocab_size()), tokenizer.get_added_tokens_decoder()
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokenizer.id_to_token(one) for one in ids])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if one in control else gguf.TokenType.NORMAL for one in ids]
    )
    special = gguf.SpecialVocab(snapshot, load_merges=True)  # The chat template too.
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer)


def _add_weights(writer, config, weights):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in weights.items():
        weight = stored.float()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weight = _interleave_halves(weight, head_size)
        renamed = names.get_name(name, try_suffixes=[".weight"])
        if weight.ndim == 1:
            writer.add_tensor(renamed, weight.numpy())
        else:
            packed = gguf.quantize(weight.numpy(), _QUANTISED)
            writer.add_tensor(renamed, packed, raw_dtype=_QUANTISED)


def _interleave_halves(weight, head_size):
    """Rotary embeddings pair a head's two halves in transformers, and neighbours in llama.cpp."""
    return weight.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
