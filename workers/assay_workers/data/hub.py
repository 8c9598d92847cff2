"""Datasets on the Hugging Face Hub."""

from assay_shared.errors import InputError
from assay_shared.suite import Dataset
from assay_workers.data.catalog import TRAINING, Shelf
from assay_workers.data.tables import Table, Tables
from assay_workers.files.huggingface import from_dataset

HUB_ID = r"\w[\w.-]*/\w[\w.-]*"


def download(dataset: Dataset, shelf: Shelf = TRAINING) -> Tables:
    import datasets

    datasets.disable_progress_bars()
    hub_id = dataset.hub or dataset.name
    try:
        splits = datasets.load_dataset(hub_id, dataset.config, revision=dataset.revision)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot load {hub_id} from the Hugging Face Hub: {error} Without internet, set "
            f"ASSAY_DATA_DIR to a folder that holds {dataset.name}/<split>.jsonl.gz."
        ) from None

    def table(split: str) -> Table:
        return Table(f"{hub_id} ({split})", from_dataset(splits[split]))

    train, test = shelf.choose_splits(dataset, list(splits))
    names = getattr(splits[train].features.get(dataset.label), "names", ())
    return Tables(table(train), table(test) if test else None, class_order=names)


def hub_origin(dataset: Dataset) -> str:
    parts = (dataset.hub or dataset.name, dataset.config, dataset.revision)
    return f"Hub: {' '.join(filter(None, parts))}"
