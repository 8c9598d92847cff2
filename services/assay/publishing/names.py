"""Which words may leave. A name that a user chose could be a path, a host or a secret."""

from collections.abc import Iterable, Iterator
from typing import Any

from assay_shared.cleaning.results import Results
from assay_shared.cleaning.suite import Suite
from assay_shared.hashing import digest
from assay_shared.mcq.suite import McqSuite
from assay_shared.results import BaseResults
from assay_workers.data.catalog import CATALOG
from assay_workers.registry import CLEANERS, DEFECTS, PROBES, SCORERS

_FAMILIES = (DEFECTS, CLEANERS, PROBES, SCORERS)
_BUILT_IN = {name for one in _FAMILIES for name in (*one.built_in, *one.recipes)}


class Names:
    """Assay's own words pass, as do those that the user listed. Any other gets an alias."""

    def __init__(self, results: BaseResults, listed: Iterable[str]) -> None:
        schemas = [kind.model_json_schema() for kind in (Suite, McqSuite, type(results))]
        self._allowed = {*listed, *_BUILT_IN, *CATALOG, *_words(schemas), *_options(results), "*"}
        self.aliases: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        if name in self._allowed:
            return name
        return self.aliases.setdefault(name, f"id-{digest('wandb', name)[:10]}")


def _words(schema: Any) -> Iterator[str]:
    """Keys and fixed values."""
    if isinstance(schema, dict):
        yield from (*schema.get("properties", ()), *schema.get("enum", ()))
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _words(part)


def _options(results: BaseResults) -> Iterator[str]:
    """The keys of the built-in steps that ran, which were checked against their functions."""
    families = results.method.recipes.values() if isinstance(results, Results) else ()
    for step in (step for named in families for steps in named.values() for step in steps):
        if isinstance(step, dict) and step["name"] in _BUILT_IN:
            yield from step
