"""A tiny fluency suite: random models, and a corpus and panels in the words that they know."""

import json
import zlib
from random import Random

import polars as pl
import yaml

import assay
from tests.corpora import SPANS
from tests.encoders import WORDS, write_encoder
from tests.unit.fluency.test_scorers import write_causal

MARK = "zq7marked"
RULES = [{"name": name, "kinds": SPANS} for name in ("rules_single", "rules_sampled")]


def sentences(count, seed):
    random = Random(seed)
    words = ([*random.choices(WORDS, k=random.randint(8, 14)), MARK] for _ in range(count))
    return [" ".join(one).capitalize() + "." for one in words]


def write_panel(folder, name, texts):
    """Of the texts, and of each with its first words said again."""
    clumsy = [f"{' '.join(text.split()[:3])} {text}" for text in texts]
    pl.DataFrame({"good": texts, "bad": clumsy}).write_csv(folder / f"{name}-pairs.csv")
    rated = {"text": texts + clumsy, "rating": [2] * len(texts) + [1] * len(texts)}
    pl.DataFrame(rated).write_csv(folder / f"{name}-rated.csv")
    datasets = [
        {"name": "pairs", "kind": "pairs", "chosen": "good", "rejected": "bad"},
        {"name": "rated", "kind": "rated", "text": "text", "rating": "rating"},
    ]
    files = [one | {"file": f"{name}-{one['name']}.csv"} for one in datasets]
    (folder / f"{name}.yaml").write_text(yaml.safe_dump({"datasets": files}))


def write_suite(folder, **keys):
    """With `keys` in place of its own. None takes one away."""
    folder.mkdir(exist_ok=True)
    if not (folder / "corpus.csv").exists():
        corpus, development = sentences(40, "corpus"), sentences(12, "development")
        docs = [number // 2 for number in range(len(corpus))]
        pl.DataFrame({"text": corpus, "doc": docs}).write_csv(folder / "corpus.csv")
        write_panel(folder, "dev", development)
        write_panel(folder, "last", sentences(12, "final") + development[:3] + corpus[:10])
        write_encoder(folder / "encoder")
        write_causal(folder / "causal")
    suite = {
        "suite": "tiny",
        "study": "fluency",
        "corpus": {"name": "ours", "file": "corpus.csv"},
        "workflows": RULES,
        "evaluators": evaluator(),
        "baselines": {"name": "perplexity", "model": "./causal"},
        "panels": {"development": "dev.yaml", "final": "last.yaml"},
    }
    said = {key: value for key, value in (suite | keys).items() if value is not None}
    (folder / "suite.yaml").write_text(yaml.safe_dump(said, sort_keys=False))
    return folder / "suite.yaml"


def evaluator(**keys):
    return {"model": "./encoder", "max_tokens": 24, "checkpoints": 2, "learning_rate": 0.01} | keys


def submit(folder, **keys):
    return assay.submit(write_suite(folder, **keys), output=folder / "out", overwrite=True)


def candidates(folder):
    return pl.read_parquet(folder / "out/candidates/candidates.parquet")


def sent_text(prompt):
    return json.loads(prompt.user)["text"]


def editing(prompt):
    """A model that says one word twice, and the same one whenever it is asked the same."""
    words = sent_text(prompt).split()
    place = 1 + zlib.crc32(f"{prompt.system}{prompt.user}".encode()) % (len(words) - 2)
    return json.dumps({"text": " ".join(words[: place + 1] + words[place:])})


def by_model(server, name="model_single", model=None, **keys):
    endpoint = server.spec(retries=0, price={"input": 1, "output": 10}, **(model or {}))
    return {"name": name, "model": endpoint} | keys
