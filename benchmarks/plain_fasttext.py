"""fastText on one thread, timed until it reaches an accuracy.

python -m benchmarks.plain_fasttext TRAIN TEST ACCURACY
"""

import json
import sys
from functools import partial

import fasttext

from benchmarks.tuning import time_to_reach

_RATES = (0.1, 0.5, 1.0)


def _fit(train: str, test: str, epochs: int, rate: float) -> float:
    model = fasttext.train_supervised(train, dim=64, epoch=epochs, lr=rate, thread=1, verbose=0)
    return float(model.test(test)[1])


if __name__ == "__main__":
    train, test, wanted = sys.argv[1:]
    print(json.dumps(time_to_reach(float(wanted), partial(_fit, train, test), _RATES)))
