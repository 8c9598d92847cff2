"""The classic benchmark as a plain PyTorch script: the yardstick for speed, and `bag`'s reference.

    python -m benchmarks.plain_torch FOLDER TRAIN_ROWS

FOLDER holds train.jsonl.gz and test.jsonl.gz. It shares no code with Assay.
"""

import gzip
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from pathlib import Path

import torch

SEEDS = (17, 29, 43)
EPOCHS, BATCH, WIDTH = 6, 64, 64

Example = tuple[str, int]


class Classifier(torch.nn.Module):
    def __init__(self, words: int, classes: int) -> None:
        super().__init__()
        self.embeddings = torch.nn.EmbeddingBag(words, WIDTH, mode="mean")
        self.head = torch.nn.Linear(WIDTH, classes)

    def forward(self, texts: Sequence[list[int]]) -> torch.Tensor:
        offsets = self._tensor([0, *accumulate(map(len, texts[:-1]))])
        scores: torch.Tensor = self.head(self.embeddings(self._tensor([*chain(*texts)]), offsets))
        return scores

    def learn(
        self, texts: Sequence[list[int]], labels: Sequence[int], orders: Iterable[list[int]]
    ) -> None:
        optimizer = torch.optim.Adam(self.parameters(), lr=0.01)
        for order in orders:
            for first in range(0, len(order), BATCH):
                batch = order[first : first + BATCH]
                scores = self([texts[row] for row in batch])
                loss = torch.nn.functional.cross_entropy(
                    scores, self._tensor([labels[row] for row in batch])
                )
                optimizer.zero_grad()
                torch.autograd.backward(loss)
                optimizer.step()

    @torch.no_grad()
    def predict(self, texts: Sequence[list[int]]) -> list[int]:
        predictions: list[int] = self(texts).argmax(dim=1).tolist()
        return predictions

    def _tensor(self, numbers: list[int]) -> torch.Tensor:
        return torch.tensor(numbers, device=self.head.weight.device)


def _sample(file: Path, size: int) -> list[Example]:
    with gzip.open(file) as lines:
        rows = [(row["text"], row["label"]) for row in map(json.loads, lines)]
    random.shuffle(rows)
    classes = sorted({label for _, label in rows})
    each = size // len(classes)
    return [row for label in classes for row in [row for row in rows if row[1] == label][:each]]


def _damage(rows: list[Example], classes: int) -> list[Example]:
    extra = round(0.4 * len(rows))
    wrong = [
        (text, (label + random.randint(1, classes - 1)) % classes)
        for text, label in random.sample(rows, extra)
    ]
    repeats = random.choices([row for row in rows if row[1] == 0], k=extra)
    return rows + wrong + repeats + [(" ", random.randrange(classes)) for _ in range(extra // 4)]


def _deduplicate(rows: list[Example]) -> list[Example]:
    first = {text.strip(): (text, label) for text, label in reversed(rows)}
    return [row for text, row in first.items() if text]


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9_']+", text.lower())


def main(folder: Path, train_rows: int) -> None:
    random.seed(0)
    source, test = (
        _sample(folder / "train.jsonl.gz", train_rows),
        _sample(folder / "test.jsonl.gz", 1000),
    )
    classes = len({label for _, label in source})
    frequent = Counter(chain(*(_words(text) for text, _ in source))).most_common(19_998)
    number = {word: place for place, (word, _) in enumerate(frequent, start=1)}

    def encode(rows: list[Example]) -> list[list[int]]:
        return [[number.get(word, 0) for word in _words(text)] or [0] for text, _ in rows]

    damaged, test_texts = _damage(source, classes), encode(test)
    for rows in (source, _deduplicate(source), damaged, _deduplicate(damaged)):
        texts, labels = encode(rows), [label for _, label in rows]
        for seed in SEEDS:
            torch.manual_seed(seed)
            model = Classifier(len(number) + 1, classes)
            model.learn(texts, labels, (torch.randperm(len(rows)).tolist() for _ in range(EPOCHS)))
            right = [
                guess == label
                for guess, (_, label) in zip(model.predict(test_texts), test, strict=True)
            ]
            print(len(rows), seed, sum(right) / len(right))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
