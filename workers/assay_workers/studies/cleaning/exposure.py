"""What an anonymizer let through of one draw: a table with a line for each row, and its sums."""

from dataclasses import dataclass, replace

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import PluginError, listed
from assay_shared.privacy import Anonymizer
from assay_shared.records.privacy import Exposed, Fidelity, GoldCounts, Privacy
from assay_workers.data.gold import GOLD, locate
from assay_workers.privacy.anonymize import Anonymized, Tools
from assay_workers.privacy.fidelity import CRITERIA
from assay_workers.privacy.gold import against_gold

_OF_A_VERDICT = pl.Schema({"verdict": pl.String, "checked": pl.Int64, "failed": pl.Int64})

# Tables are flat. polars writes JSON only for a struct, so each list is put in one and cut out.
_AS_JSON = [
    pl.struct(v=name).struct.json_encode().str.slice(len('{"v":')).str.head(-1).alias(name)
    for name in ("by_label", "by_source", "signatures")
]


@dataclass
class Exposure:
    options: Anonymizer
    draw: pl.DataFrame
    """The cleaner's rows, with their `number` in the source and any `gold`."""
    has_all_gold: bool
    """As opposed to planted values alone."""
    _rows: pl.DataFrame | None = None

    def watching(self, tools: Tools) -> Tools:
        return replace(tools, observe=self._observe)

    def measured(self, store: ArtifactStore) -> Privacy:
        rows = self._rows
        assert rows is not None
        sums = rows.select(pl.selectors.numeric().sum()).row(0, named=True)
        counts = {name: sums.get(name) for name in Exposed.model_fields} | {
            "rows": len(rows),
            "withheld": _tally(rows["withheld"]),
            "by_label": _total(rows["by_label"]),
            "by_source": _total(rows["by_source"]),
        }
        gold = {
            name: sums[name] if rows[name].count() else None for name in GoldCounts.model_fields
        }
        fidelity = [
            Fidelity(
                criterion=name,
                verdicts=_tally(rows[f"{name}_verdict"]),
                checked=sums[f"{name}_checked"],
                failed=sums[f"{name}_failed"],
            )
            for name in (CRITERIA if self.options.evaluate else ())
        ]
        return Privacy(
            strategy=self.options.strategy,
            model=self.options.model,
            threshold=self.options.threshold,
            counts=Exposed.model_validate(counts),
            gold=None if gold["gold"] is None else GoldCounts.model_validate(gold),
            fidelity=fidelity,
            table=store.put_table(rows.with_columns(_AS_JSON)),
        )

    def _observe(self, given: pl.DataFrame, done: Anonymized) -> None:
        if done.texts.null_count() == len(given):
            reasons = [f"{rows:,} {why}" for why, rows in _tally(done.rows["withheld"]).items()]
            raise PluginError(f"{self.options.strategy} withheld every row: {listed(reasons)}.")
        known = self.draw[given["row"]]
        gold = known.get_column("gold", default=pl.Series(dtype=GOLD).clear(len(known)))
        parts = [
            known.select(row=pl.col("number").cast(pl.Int64)),
            done.rows,
            self._against(gold, done),
        ]
        self._rows = pl.concat([*parts, *_verdicts(done)], how="horizontal")

    def _against(self, gold: pl.Series, done: Anonymized) -> pl.DataFrame:
        """Null for a row whose spans are not known."""
        places = gold.is_not_null().arg_true()
        originals, outputs = done.originals.gather(places), done.texts.gather(places)
        anew = pl.DataFrame({"old": places}, {"old": pl.Int64}).with_row_index("row")
        spans = done.spans.rename({"row": "old"}).join(anew, "old")
        located = locate(originals, gold.gather(places))
        counts = against_gold(originals, outputs, spans, located.drop_nulls("start"))
        missing = located.filter(pl.col("start").is_null()).group_by("row").agg(unlocated=pl.len())
        counts = anew.hstack(counts).join(missing, "row", "left").fill_null(0).cast(pl.Int64)
        if not self.has_all_gold:
            counts = counts.with_columns(pl.col("^predicted.*$") * None)
        every = pl.select(old=pl.int_range(len(gold)))
        return every.join(counts, "old", "left", maintain_order="left").drop("old", "row")


def _verdicts(done: Anonymized) -> list[pl.DataFrame]:
    unjudged = _OF_A_VERDICT.to_frame().clear(len(done.texts))
    return [
        (unjudged if done.verdicts is None else done.verdicts.filter(criterion=name)).select(
            pl.col(_OF_A_VERDICT.names()).name.prefix(f"{name}_")
        )
        for name in CRITERIA
    ]


def _tally(names: pl.Series) -> dict[str, int]:
    return dict(sorted(names.drop_nulls().value_counts().rows()))


def _total(counts: pl.Series) -> dict[str, int]:
    each = counts.explode().drop_nulls().struct.unnest()
    return dict(sorted(each.group_by(each.columns[0]).sum().rows()))
