"""The suite that the arguments of `check` stand for."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from assay.own_file.inputs import Data, as_list, location_of, read_input
from assay_shared.cleaning.suite import Suite
from assay_shared.paths import resolved
from assay_shared.validation import validate
from assay_workers.data.guess import guess_columns
from assay_workers.data.review import ROW
from assay_workers.data.tables import Tables
from assay_workers.files.storage import shown
from assay_workers.files.write import encode_table

# Seeds derive from the dataset's name, so it must not change with the file's.
DATASET = "your data"
CLEANER = "evidence"
SUITE_FILE = "suite.yaml"


class ImpliedSuite:
    def __init__(self, inputs: Mapping[str, Data], keys: Mapping[str, Any], row_text: bool) -> None:
        """`inputs` are `train` and any of `test`, `against` and `reviewed`; `keys` a dataset's."""
        text, label = as_list(keys["text"]), keys["label"]
        train = read_input(inputs["train"], "data", text + as_list(label))
        taken = [keys[key] for key in ("id", "group", "time") if keys[key]]
        self.columns = guess_columns(train, text, label, taken)

        self._read = {"train": train}
        for role in filter(inputs.__contains__, ("test", "against", "reviewed")):
            expected = [ROW] if role == "reviewed" else [*self.columns.text, self.columns.label]
            self._read[role] = read_input(inputs[role], role, expected)
        self._locations = {role: location_of(data) for role, data in inputs.items()}
        self._keys = {**keys, "text": self.columns.text, "label": self.columns.label}
        self._row_text = row_text

        self.version = self._version_name()
        versions = {self.version: self._read["against"]} if self.version else {}
        self.tables = Tables(train, self._read.get("test"), versions, self._read.get("reviewed"))

    def suite(self, folder: Path) -> Suite:
        return validate(Suite, self._content(folder))

    def files(self, folder: Path) -> dict[str, bytes]:
        """The suite as it is kept in `folder`, and the frames that it needs there to run again."""
        content = yaml.safe_dump(self._content(folder), sort_keys=False, allow_unicode=True)
        frames = {
            self._file(role, folder): encode_table(self._read[role].rows, "frame.parquet")
            for role, location in self._locations.items()
            if location is None
        }
        return {SUITE_FILE: content.encode(), **frames}

    def _content(self, folder: Path) -> dict[str, Any]:
        files: dict[str, Any] = {role: self._file(role, folder) for role in self._read}
        if self.version:
            files["versions"] = {self.version: files.pop("against")}
        said = {key: value for key, value in self._keys.items() if value}
        return {
            "suite": self.tables.train.name,
            "datasets": [{"name": DATASET, **files, **said}],
            "cleaners": ["none" if self.version else CLEANER],
            "probes": ["bag", "linear"],
            "seeds": 10,
            "estimate_noise": True,
            "row_text": self._row_text,
        }

    def _file(self, role: str, folder: Path) -> str:
        location = self._locations[role]
        if location is None:
            return f"{role}.parquet"
        if "://" in location:
            return shown(location)  # Without its credentials.
        return os.path.relpath(resolved(location), resolved(folder))

    def _version_name(self) -> str | None:
        if "against" not in self._read:
            return None
        name = self._read["against"].name
        unhelpful = ("against", "none", self._read["train"].name)
        return "the other version" if name in unhelpful else name
