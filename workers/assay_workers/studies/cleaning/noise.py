"""Unit `estimate noise`: what share of a training file's labels is wrong?"""

from assay_shared.artifacts import ArtifactStore
from assay_shared.choice import Choice
from assay_shared.records.cleaning import Noise, NoiseRate, NoiseRecord
from assay_workers.cleaners.whole_file import clean_whole_file
from assay_workers.context import Context
from assay_workers.registry import CLEANERS
from assay_workers.studies.study import Work


class EstimateNoise(Work):
    serves: list[str]
    whole: str

    def run(self, context: Context) -> list[NoiseRecord]:
        store = context.store
        noise, reused = self.once(store, Noise, lambda: self._estimate(store))
        return [NoiseRecord(dataset=name, reused=reused, **dict(noise)) for name in self.serves]

    def _estimate(self, store: ArtifactStore) -> Noise:
        from assay_workers.cleaners.repair_labels import label_noise

        # Among copies, a wrong label would be vouched for by its own twin.
        steps = CLEANERS.resolve(Choice.of("distinct", steps=["validate", "near_duplicates"]))
        distinct = clean_whole_file(store.get_table(self.whole), steps).filter("kept")
        found = label_noise(distinct.select("text", "label"))
        if found is None:
            return Noise(label_noise=None)
        return Noise(label_noise=NoiseRate(rate=found.rate, low=found.low, high=found.high))
