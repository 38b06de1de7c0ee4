"""Promised figures on the smaller public corpora. benchmarks/ measures the rest."""

import gzip
import json
import random

import pytest
from sklearn.metrics import roc_auc_score
from support.helpers import corpus

from ngstore import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as opened:
        yield opened


@pytest.mark.slow
def test_clinc150(store):
    store.train(corpus("clinc150", "train"))
    run = store.evaluate(corpus("clinc150", "test"))
    assert run.micro_f1 >= 0.9082 - 0.005
    assert run.calibration_error <= 0.04
    inside, outside = (
        [answer.confidence or 0 for _, answer in store.classify_files(corpus("clinc150", part))]
        for part in ("test", "oos")
    )
    assert roc_auc_score([1] * len(inside) + [0] * len(outside), inside + outside) >= 0.92


@pytest.mark.slow
def test_audit_finds_labels_changed_at_random(store):
    with gzip.open(corpus("tr-news8-short", "train"), "rt", encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    generator, names = random.Random(0), sorted({row["labels"][0] for row in rows})
    changed = generator.sample(rows, len(rows) // 20)
    for row in changed:
        row["labels"] = [generator.choice([name for name in names if [name] != row["labels"]])]
    store.train(rows)
    found = {suspect.id for suspect in store.audit(top=len(changed))}
    assert sum(row["id"] in found for row in changed) / len(changed) >= 0.78
