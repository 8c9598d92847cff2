"""A pretrained encoder: which files it is, loading it, and laying it out on devices."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from assay_workers.models.loading import loading


def pin_revision(model: str, revision: str, **_: object) -> dict[str, str]:
    """The commit that a revision on the Hub stands for now, or a hash of a folder's files."""
    with _loading(model):
        from transformers.utils.hub import cached_file

        folder = Path(str(cached_file(model, "config.json", revision=revision))).parent
    if folder != Path(model):
        return {"revision": folder.name}
    content = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        with path.open("rb") as file:
            content.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return {"revision": content.hexdigest()}


def load_tokenizer(model: str, revision: str, pads: bool = True) -> Any:
    with _loading(model):
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(model, revision=revision, trust_remote_code=False)
        # A folder without a tokenizer's files loads as one that knows no words.
        empty = len(tokenizer) <= len(tokenizer.all_special_ids)
        if empty or (pads and tokenizer.pad_token_id is None):
            raise ValueError("its tokenizer has no vocabulary or no padding token")
    return tokenizer


def count_layers(model: str, revision: str) -> int:
    with _loading(model):
        from transformers import AutoConfig

        config = AutoConfig.from_pretrained(model, revision=revision, trust_remote_code=False)
        return int(config.num_hidden_layers)


def load_network(auto_class: str, model: str, revision: str, **config: Any) -> Any:
    """As it was published. transformers would make up the weights that its files lack."""
    with _loading(model), torch.random.fork_rng(devices=[]):
        import transformers

        network, found = getattr(transformers, auto_class).from_pretrained(
            model,
            revision=revision,
            output_loading_info=True,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
            **config,
        )
        # A bare encoder is used for its tokens' vectors, and many are published with no pooler.
        unused = "pooler." if auto_class == "AutoModel" else ()
        if missing := sorted(key for key in found["missing_keys"] if not key.startswith(unused)):
            raise ValueError(f"it was not trained for this task, and has no {missing[0]}")
    return network.requires_grad_(False)


def position_limit(network: Any) -> int | None:
    """On a GPU, a position past the table's end would spoil the worker for every later unit."""
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    if isinstance(table, nn.Embedding):
        # RoBERTa and its kin count positions from after the padding token's number.
        return table.num_embeddings - (0 if table.padding_idx is None else table.padding_idx + 1)
    stated = getattr(network.config.get_text_config(), "max_position_embeddings", None)
    return stated if stated and stated > 0 else None


def load_classifier(model: str, revision: str, classes: int, seed: int, **config: Any) -> Any:
    """The encoder under a new head, even if it was published with one."""
    with _loading(model), torch.random.fork_rng(devices=[]):
        from transformers import AutoModelForSequenceClassification

        torch.default_generator.manual_seed(seed)
        network, found = AutoModelForSequenceClassification.from_pretrained(
            model,
            revision=revision,
            num_labels=classes,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
            # The fused kinds sum their gradients with atomics, so no two fits would be the same.
            attn_implementation="eager",
            **config,
        )
        encoder = set(network.base_model.modules())
        unloaded = {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}
        for name, module in network.named_modules():
            if module not in encoder and isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)
            elif module in encoder and f"{name}.weight" in unloaded and "pooler" not in name:
                raise ValueError(f"its files have no weights that fit {name}")
    return network


def spread(network: nn.Module, devices: Sequence[str]) -> None:
    """Give each device an equal run of the layers. All else is on the first, as is every output."""
    if len(devices) > 1:
        lists = [module for module in network.modules() if isinstance(module, nn.ModuleList)]
        layers = max(lists, key=_count_parameters, default=nn.ModuleList())
        homes = {
            layer: devices[place * len(devices) // len(layers)]
            for place, layer in enumerate(layers)
        }
    else:
        homes = {}
    _move(network, devices[0], homes)


def _move(module: nn.Module, device: str, homes: dict[nn.Module, str]) -> None:
    """Part by part, since the whole may not fit on one device even for a moment."""
    if (home := homes.get(module, device)) != device:
        module.to(home)
        module.register_forward_pre_hook(lambda _, *given: _to(home, given), with_kwargs=True)
        module.register_forward_hook(lambda _, __, output: _to(device, output))
        return
    module._apply(partial(_to, device), recurse=False)  # type: ignore[no-untyped-call]
    for child in module.children():
        _move(child, device, homes)


def _to(device: str, values: Any) -> Any:
    return tree_map_only(Tensor, lambda tensor: tensor.to(device), values)


def _count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _loading(model: str) -> AbstractContextManager[None]:
    advice = (
        "Give the Hugging Face id of a text model that has safetensors weights and needs no code "
        "of its own"
    )
    return loading(f"the model {model!r}", advice)
