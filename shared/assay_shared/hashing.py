"""Stable hashes: the names of artifacts and the source of all randomness."""

import hashlib
import json


def digest(*parts: object) -> str:
    """The same for equal JSON values in any process, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:40]


def derive_seed(*parts: str | int) -> int:
    """A seed for one purpose, as in `derive_seed(seed, dataset, "sample")`.

    It is under 2**32, the most that scikit-learn and numpy's legacy generator accept.
    """
    return int(digest(*parts)[:8], 16)


def hash_of(artifact: str) -> str:
    """Its name, less the ending."""
    return artifact.partition(".")[0]
