"""The whole `assay submit` process beside the plain script: four arms, three seeds, `bag`."""

from collections.abc import Iterator

from benchmarks.data import folder_of, scratch, title
from benchmarks.figures import Figure
from benchmarks.processes import run_module, submit, write_suite

_CLASSIC = {
    "order": "appended",
    "vocabulary": "source",
    "tokenizer": "ascii",
    "test_overlap": "keep",
}


def measure() -> Iterator[Figure]:
    folder = folder_of("ag_news")
    for rows, target in ((3_000, 10), (20_000, 50)):
        plain = run_module("benchmarks.plain_torch", folder, rows)
        for protocol_name, protocol in (("classic", _CLASSIC), ("default", {})):
            suite = write_suite(
                datasets=["ag_news"],
                sample={"train_rows": rows, "test_rows": 1000},
                seeds=[17, 29, 43],
                defects=["none", "classic"],
                cleaners=["keep_first"],
                probes=["bag"],
                protocol=protocol,
            )
            ours, _ = submit(suite, repeats=3, ASSAY_DATA_DIR=str(folder.parent))
            name = f"{title('ag_news')}, {rows:,} rows, {protocol_name} protocol"
            detail = f"{ours.seconds:.2f} s against {plain.seconds:.1f} s"
            yield Figure(
                f"whole study: {name}", plain.seconds / ours.seconds, "x", detail, at_least=target
            )
            yield Figure(f"its memory: {name}", ours.gigabytes, "GB", at_most=1)
        kept = {"ASSAY_DATA_DIR": str(folder.parent), "ASSAY_HOME": str(scratch())}
        again, _ = submit(suite, repeats=4, **kept)
        yield Figure(f"the same suite again: {name}", again.seconds, "s", at_most=1.5)
