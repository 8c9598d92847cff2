"""What a suite may say about Weights & Biases: what is sent, but never where to."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from assay_shared.validation import UserModel


def _is_plain(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError(
            "A name that is sent has up to 64 letters, digits, `_` and `-`. "
            "Give a cleaner or a model such a name with `as:`."
        )
    return name


class Publishing(UserModel):
    bare_key = "enabled"

    enabled: bool = True
    tables: bool = False
    names: list[Annotated[str, AfterValidator(_is_plain)]] = Field(default_factory=list)
    """Those of the user's own names that may be sent as they are."""
