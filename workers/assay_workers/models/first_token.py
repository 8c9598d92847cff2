"""Sparing a classifier the work that its head never reads."""

from typing import Any

_READ_THE_FIRST_TOKEN = frozenset(
    f"{family}ForSequenceClassification" for family in ("Bert", "Electra", "Roberta", "XLMRoberta")
)


def finish_first_token_only(network: Any) -> None:
    """After the last attention, drop the other tokens: three quarters of a layer, to no effect."""
    if type(network).__name__ in _READ_THE_FIRST_TOKEN:
        after_attention = network.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(
            lambda _, states: tuple(one[:, :1] for one in states)
        )
