"""Loading a Hugging Face model: quietly, one at a time, and with an error that names the remedy."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from assay_shared.errors import InputError
from assay_workers.devices import lock


@contextmanager
def loading(what: str, advice: str) -> Iterator[None]:
    """Load onto the CPU in this block, so that a full GPU is not taken for a wrong name."""
    with lock("cpu"):
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()  # type: ignore[no-untyped-call]
        for library in ("huggingface_hub", "sentence_transformers", "transformers"):
            logging.getLogger(library).setLevel(logging.ERROR)
        try:
            yield
        except Exception as error:  # The Hub, the network and each file format raise their own.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"Cannot load {what} ({type(error).__name__}: {cause}). {advice} or, on a machine "
                "without internet, the folder of a downloaded one."
            ) from error
