"""Every study, by the name that a suite gives as `study`. Each is imported when first needed."""

from importlib import import_module

from assay_workers.studies.study import Study


def study(name: str) -> Study:
    found: Study = import_module(f"assay_workers.studies.{name}.study").STUDY
    return found
