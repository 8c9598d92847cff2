"""Types for the options of built-in plug-ins. A suite's values are checked against them."""

from typing import Annotated

from pydantic import AfterValidator, Field

from assay_shared.extras import require

Share = Annotated[float, Field(ge=0, le=1)]
Multiple = Annotated[float, Field(ge=0, le=10)]
"""Rows to add, for each source row."""


def _needs_embeddings(model: str) -> str:
    require("embeddings", f"The model {model!r}")
    return model


EmbeddingModel = Annotated[str, AfterValidator(_needs_embeddings)]
"""A sentence-transformers model: its Hugging Face id or its folder."""
