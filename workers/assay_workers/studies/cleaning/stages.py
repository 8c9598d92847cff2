"""The cleaning study's stages. Each plans its units from the records of those before."""

from collections.abc import Iterator

from assay_shared.hashing import derive_seed
from assay_shared.records.cleaning import DatasetRecord, Draw, HygieneRecord
from assay_workers.studies.cleaning.audit import ScoreSample
from assay_workers.studies.cleaning.clean import Clean
from assay_workers.studies.cleaning.damaging import Damage
from assay_workers.studies.cleaning.detection import Detection
from assay_workers.studies.cleaning.dispute import FindDisputes
from assay_workers.studies.cleaning.fit import Fit
from assay_workers.studies.cleaning.noise import EstimateNoise
from assay_workers.studies.cleaning.plan import Plan, PlannedAudit
from assay_workers.studies.placed import usable_gpus
from assay_workers.studies.recipe import Recipe
from assay_workers.studies.study import History, Planned, Skipped


class Planner:
    def __init__(self, history: History) -> None:
        self._plan = Plan.model_validate(history.run.plan)
        self._datasets = {record.dataset: record for record in history.of(DatasetRecord)}
        self._draws = {record.draw: record for record in history.of(HygieneRecord)}
        self._run = history.run
        self._detection = Detection(history, self._plan)

    def prepare(self) -> Iterator[Planned]:
        for name, dataset in self._plan.datasets.items():
            yield Planned(f"prepare {name}", dataset.prepare)

    def gather(self) -> Iterator[Planned]:
        draws = self._plan.draws() if self._plan.first_anonymizer else ()
        return self._detection.gather(
            {
                draw: self._damage(draw)
                for draw in draws
                if draw.dataset in self._datasets and self._plan.cleaner(draw.cleaner).anonymizer
            }
        )

    def detect(self) -> Iterator[Planned]:
        return self._detection.detect()

    def clean(self) -> Iterator[Planned]:
        yield from self._disputes()  # First, because whole files take longest.
        yield from (
            self._clean(draw) for draw in self._plan.draws() if not self._plan.matched_draw(draw)
        )

    def match(self) -> Iterator[Planned]:
        """Controls that drop as many rows as another cleaner did."""
        return (self._clean(draw) for draw in self._plan.draws() if self._plan.matched_draw(draw))

    def fit(self) -> Iterator[Planned]:
        yield from map(self._audit, self._plan.audits)
        for name, dataset in self._plan.datasets.items():  # No fit needs these.
            if self._plan.estimate_noise and dataset.has_labels and name in self._datasets:
                noise = EstimateNoise(serves=[name], whole=self._datasets[name].train.file)
                yield Planned(f"estimate noise {name}", noise)
        for draw, probe in sorted(self._plan.fits(), key=lambda fit: self._turn(fit[0])):
            name = f"fit {_in_words(draw)} {probe}"
            if draw not in self._draws:
                yield Planned(name, self._needs(draw))
                continue
            recipe = self._plan.probes[probe]
            work = Fit(
                serves=[(draw, probe)],
                sample=self._draws[draw].sample,
                kept=self._draws[draw].kept,
                test=self._draws[draw].transformed_test or self._datasets[draw.dataset].test,
                probe=recipe,
                protocol=self._plan.protocol,
                seed=derive_seed(draw.seed, draw.dataset, "fit")
                if "seed" in recipe.asks_for
                else None,
                on_gpu_pool=self._on_gpu_pool(recipe),
            )
            yield Planned(name, work)

    def _audit(self, planned: PlannedAudit) -> Planned:
        draw = planned.draw
        if draw not in self._draws:
            return Planned(planned.unit_name, self._needs(draw))
        work = ScoreSample(
            serves=[draw],
            dataset=draw.dataset,
            sample=self._draws[draw].sample,
            account=self._draws[draw].account,
            audit=planned.audit,
            seed=derive_seed(draw.seed, draw.dataset, "audit"),
            anonymizer=self._detection.anonymizing(draw.cleaner),
            is_anonymized=self._plan.cleaner(draw.cleaner).hides_values,
        )
        return Planned(planned.unit_name, work)

    def _turn(self, draw: Draw) -> tuple[str, int, int]:
        """By sample, so that each is tokenised once; largest first, so that cores end together."""
        rows = self._draws[draw].hygiene.kept.rows if draw in self._draws else 0
        return draw.dataset, draw.seed, -rows

    def _clean(self, draw: Draw) -> Planned:
        name, matched = f"clean {_in_words(draw)}", self._plan.matched_draw(draw)
        if draw.dataset not in self._datasets or (matched and matched not in self._draws):
            return Planned(name, self._needs(matched or draw))
        if model := self._detection.missing_model(draw.cleaner):
            return Planned(name, Skipped(f"detect {model}"))
        cleaner = self._plan.cleaner(draw.cleaner)
        work = Clean(
            serves=[draw],
            **dict(self._damage(draw)),
            cleaner=cleaner,
            other_kept=self._draws[matched].hygiene.kept.rows if matched else None,
            on_gpu_pool=self._on_gpu_pool(cleaner),
            anonymizer=self._detection.anonymizing(draw.cleaner)
            if cleaner.anonymizer or cleaner.asks_a_model
            else None,
            gold=self._datasets[draw.dataset].gold if cleaner.anonymizer else None,
        )
        return Planned(name, work)

    def _damage(self, draw: Draw) -> Damage:
        dataset = self._datasets[draw.dataset]
        rows = dataset.versions.get(draw.cleaner, dataset.train)
        defects, cleaner = self._plan.defects[draw.defects], self._plan.cleaner(draw.cleaner)
        # A whole, undamaged file is the same draw for every seed, so it is cleaned once.
        varies = rows.rows < rows.available or defects.steps or "seed" in cleaner.asks_for
        return Damage(
            sample=rows.samples[draw.seed],
            test=dataset.test,
            defects=defects,
            shuffle=self._plan.protocol.order == "shuffled",
            seed=derive_seed(draw.seed if varies else "any", draw.dataset, "draw"),
        )

    def _disputes(self) -> Iterator[Planned]:
        sides = dict.fromkeys(
            (planned.arm.dataset, planned.arm.cleaner) for planned in self._plan.arms
        )
        for name, side in sides:
            if name in self._datasets and self._plan.may_dispute(name, side):
                dataset = self._datasets[name]
                version = dataset.versions.get(side)
                cleaner = self._plan.cleaner(side).for_labels()
                work = FindDisputes(
                    serves=[(name, side)],
                    whole=dataset.train.file,
                    test=dataset.test,
                    other_side=version.file if version else cleaner,
                    on_gpu_pool=self._on_gpu_pool(cleaner),
                    anonymizer=self._detection.anonymizing(side) if cleaner.asks_a_model else None,
                )
                yield Planned(f"dispute {name} {side}", work)

    def _on_gpu_pool(self, recipe: Recipe) -> bool:
        return recipe.can_use_gpu and usable_gpus(self._plan.device, self._run) > 0

    def _needs(self, draw: Draw) -> Skipped:
        if draw.dataset in self._datasets:
            return Skipped(f"clean {_in_words(draw)}")
        return Skipped(f"prepare {draw.dataset}")


def _in_words(draw: Draw) -> str:
    return f"{draw.dataset} seed {draw.seed} {draw.defects}/{draw.cleaner}"
