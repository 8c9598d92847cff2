"""The optional parts of the install."""

import shlex
import sys
from importlib.util import find_spec

from assay_shared.errors import InputError

MODULES = {
    "fleet": ("celery", "redis", "psycopg", "flower", "psutil", "pythonjsonlogger"),
    "embeddings": ("sentence_transformers", "torch"),
    "gpu": ("torch", "transformers"),
    "llm": ("pydantic_ai", "genai_prices", "openai", "anthropic"),
    "privacy": ("detect_secrets", "email_validator", "faker", "phonenumbers", "stdnum", "torch"),
    "fluency": ("lemminflect", "torch", "transformers"),
    "dashboard": ("fastapi", "uvicorn"),
    "wandb": ("wandb", "wandb_workspaces"),
    "peers": ("cleanlab", "semhash", "sklearn"),
}


def installed(extra: str) -> bool:
    """Found without importing anything."""
    return all(map(find_spec, MODULES[extra]))


def require(extra: str, purpose: str) -> None:
    if not installed(extra):
        # This Python has Assay already, so its pip adds the extra, whatever Assay came from.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"assay-bench[{extra}]"])
        raise InputError(f"{purpose} needs the {extra!r} extra. Install it with: {command}")
