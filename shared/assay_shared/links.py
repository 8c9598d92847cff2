"""Which of the store's files are still of use, given the names that the ledger mentions."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor

from assay_shared.artifacts import ArtifactStore, name_of
from assay_shared.hashing import hash_of

_HASH = re.compile(r"[0-9a-f]{40}(?![0-9a-f])")
_ARTIFACT = re.compile(r"[0-9a-f]{40}\.\w+")
_READERS = 8


def hashes_in(texts: Iterable[str]) -> set[str]:
    return {found for text in texts for found in _HASH.findall(text)}


class Links:
    """How the store's files point to each other. Only its JSON files do."""

    def __init__(self, store: ArtifactStore, names: Collection[str]) -> None:
        self._store = store
        self._named: dict[str, list[str]] = defaultdict(list)
        self._mentions: dict[str, set[str]] = {}
        self._products: dict[str, set[str]] = {}
        for name in names:
            if not name.endswith(".partial"):
                self._named[hash_of(name)].append(name)
        with ThreadPoolExecutor(_READERS) as pool:
            list(pool.map(self._read, [name for name in names if name.endswith(".json")]))

    def needed(self, hashes: set[str]) -> set[str]:
        """The files with these hashes, all that they point to, and the results that made them."""
        staying = self._reached(hashes)
        # No record names the result of its own job, but that result points to the same artifacts.
        reusable = [name for name, made in self._products.items() if made and made <= staying]
        return staying | self._reached(hashes_in(reusable))

    def _reached(self, hashes: set[str]) -> set[str]:
        reached, waiting = set(), list(hashes)
        while waiting:
            for name in self._named.get(waiting.pop(), ()):
                if name not in reached:
                    reached.add(name)
                    waiting += self._mentions.get(name, ())
        return reached

    def _read(self, name: str) -> None:
        content = self._store.get(name)
        text = content.decode(errors="replace")
        self._mentions[name] = hashes_in([text])
        if name != name_of(content, "json"):  # Then it is a remembered result.
            self._products[name] = set(_ARTIFACT.findall(text))
