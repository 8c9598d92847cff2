"""A suite or a sweep as a YAML file, whose errors say on which line they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml

from assay_shared.errors import InputError, Place, SuiteError, suggest
from assay_shared.suite import BaseSuite
from assay_shared.validation import validate

MAX_BYTES = 2**20
MAX_VALUES = 100_000
MAX_DEPTH = 32
_DATA_ENDINGS = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")

DEFAULT_STUDY = "cleaning"
# By name, so that a run loads only its own study.
STUDIES = {
    "cleaning": "assay_shared.cleaning.suite:Suite",
    "fluency": "assay_shared.fluency.suite:FluencySuite",
    "mcq": "assay_shared.mcq.suite:McqSuite",
}


class _Loader(yaml.SafeLoader):
    """Dates stay as they were typed."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


@dataclass(frozen=True)
class SuiteFile:
    path: Path
    root: yaml.Node
    content: Any

    @classmethod
    def read(
        cls, path: Path, kind: str = "suite", needs: str = "`suite:` and `datasets:`"
    ) -> SuiteFile:
        if path.suffix.lower() in _DATA_ENDINGS:
            raise InputError(f"{path} is data, not a {kind}. `assay check` takes a data file.")
        try:
            with path.open("rb") as file:
                raw = file.read(MAX_BYTES + 1)
            if len(raw) > MAX_BYTES:
                raise InputError(f"{path} is over 1 MiB. Is it a data file? Try `assay check`.")
            loader = _Loader(raw)
            root = loader.get_single_node()
            if root is None:
                raise InputError(f"{path} is empty. A {kind} needs {needs}.")
            _check_shape(root, path)
            return cls(path, root, loader.construct_document(root))
        except OSError as error:
            problem = f"Cannot read the {kind} {path}: {error.strerror}."
            raise InputError(f"{problem} Name a YAML file with {needs}.") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                f"{path}, line {line}: not valid YAML: {error.problem}. "
                "Indent with spaces, close each bracket, and quote a value that holds `: `."
            ) from None
        except yaml.YAMLError, ValueError, RecursionError:
            raise InputError(f"{path} is not a YAML file in UTF-8 or UTF-16.") from None

    @contextmanager
    def suite(self) -> Iterator[BaseSuite]:
        """The suite. Errors about it, in the block too, are given their file and line."""
        with self.located():
            yield parse_suite(self.content)

    @contextmanager
    def located(self) -> Iterator[None]:
        """Give a block's errors their file and line."""
        try:
            yield
        except SuiteError as error:
            line = _line_of(self.root, error.place)
            raise InputError(f"{self.path}, line {line}: {error.with_place()}") from None


def parse_suite(content: Any) -> BaseSuite:
    keys = content if isinstance(content, dict) else {}
    if "sweep" in keys:
        raise SuiteError("This is a sweep, not a suite. `assay sweep` runs it.", "sweep")
    study = str(keys.get("study", DEFAULT_STUDY))
    if study not in STUDIES:
        raise SuiteError(f"Unknown study {study!r:.80}. {suggest(study, STUDIES)}", "study")
    kind: type[BaseSuite] = resolve_name(STUDIES[study])
    return validate(kind, content)


def _check_shape(root: yaml.Node, path: Path) -> None:
    """Refuse repeated keys, of which YAML would keep only the last, and runaway aliases."""
    pending = [(root, 1)]
    for _ in range(MAX_VALUES):
        if not pending:
            return
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise InputError(f"{path} is nested more than {MAX_DEPTH} levels deep.")
        if isinstance(node, yaml.ScalarNode):
            node.value.encode()  # YAML can spell a lone surrogate, which nothing else can store.
        elif isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                where = f"{path}, line {key.start_mark.line + 1}"
                if not isinstance(key, yaml.ScalarNode):
                    raise InputError(f"{where}: a key must be a plain name.")
                if key.value in seen:
                    raise InputError(f"{where}: the key {key.value!r} is given twice. Keep one.")
                seen.add(key.value)
                pending.append((value, depth + 1))
    raise InputError(f"{path} has more than {MAX_VALUES:,} values.")


def _line_of(node: yaml.Node, place: Place) -> int:
    """The line of the deepest part of `place` that the file spells out."""
    line = node.start_mark.line
    for part in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            node = node.value[part]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == part:
                    node, line = value, key.start_mark.line
    return line + 1
