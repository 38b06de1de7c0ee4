"""A model file answers as its store did, and holds none of its documents."""

import json
import pickle
import random
import subprocess
import sys
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.helpers import CLASSIFIERS, run, synthetic, with_metadata, write_jsonl

import ngstore
from ngstore import Document, NgstoreError, ReadOptions, Store
from ngstore.api import Scheme, Unit, plugin
from ngstore.models import held_out, packing
from ngstore.models.training import InMemory
from ngstore.prediction.model_files import format, reading
from ngstore.runtime import registry
from ngstore.sklearn import NgramClassifier

FORMATS = Path(__file__).parent / "model_files"
SHIPPED = [*(spec for spec in CLASSIFIERS if spec != "knn"), "complement", "profile:n=3,measure=delta"]
PROBES = [*(document.text for document in synthetic(8, seed=3)), "", "Привет", "zzz", "goal " * 9]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tickets.ngmodel"


@pytest.fixture
def local(tmp_path):
    with Store(tmp_path / "default.db") as store:
        yield store


def refusal(action, *arguments, **named):
    with pytest.raises(NgstoreError) as raised:
        action(*arguments, **named)
    return str(raised.value)


def spellings(file):
    tables = (x for state in format.read(file)[1] for x in state.values() if hasattr(x, "unpacked"))
    return {ngram for table in tables for ngram in table.unpacked().ngrams.spell()}


@pytest.mark.parametrize("model", [*SHIPPED, "profile:n=14"])  # the last has keys that no integer holds
@pytest.mark.slow
def test_it_answers_and_explains_exactly_as_the_store_does(store, file, model):
    store.train(synthetic(60), model=model)
    exported = store.export_model(file, min_documents=1)
    loaded = ngstore.load(file)
    assert (exported.bytes, exported.ngrams > 0, loaded.revision) == (file.stat().st_size, True, 1)
    assert loaded.classify(PROBES, top=2) == store.classify(PROBES, top=2)
    assert loaded.classify(PROBES[0]) == store.classify(PROBES[0])
    known = synthetic(1)[0].text
    assert model == "complement" or loaded.explain(known) == store.explain(known)


def test_sets_of_labels_parents_and_columns_go_with_it(local, file):
    rows = [
        {"nr": d.id, "subject": d.text[:9], "body": d.text, "who": "ann", "label": [f"a/{d.labels[0]}"]}
        for d in synthetic(60)
    ]
    for row in rows[::6]:
        row["label"].append("b/extra")
    options = ReadOptions(
        text_columns=("subject", "body"), id_column="nr", keep_columns=("who",), path_separator="/"
    )
    local.train(rows, options=options)
    local.export_model(file, min_documents=1)
    new = [{"nr": str(n), "subject": "soup", "body": text} for n, text in enumerate(PROBES)]
    for least in (None, 0.8):
        answers = ngstore.load(file).classify(new, min_confidence=least)
        assert answers == local.classify(new, min_confidence=least)
    assert "a" in {answer.label for answer in answers} and b"who" not in file.read_bytes()


@pytest.mark.parametrize("model", SHIPPED)
@pytest.mark.slow
def test_it_holds_no_text_id_or_metadata_and_by_default_nothing_that_one_text_holds(store, file, model):
    # Two labels, a copy and a near-copy must not pass for two texts.
    secret = Document("soup for xylophonist qqjxz", ("food", "space"), "first")
    near_copy = replace(secret, id="near", text=f"Re: {secret.text}!")
    documents = [*synthetic(60, prefix="ticket-"), secret, replace(secret, id="copy"), near_copy]
    store.train(with_metadata(documents, customer=lambda n: "ann@example.com"), model=model)
    whole = store.export_model(file, min_documents=1)
    assert not any(x.encode() in file.read_bytes() for x in (secret.text, "ticket-", "ann@", "customer"))
    assert any("ylo" in ngram for ngram in spellings(file))

    pruned = store.export_model(file)
    assert 0 < pruned.ngrams < whole.ngrams and not any("ylo" in ngram for ngram in spellings(file))
    assert pruned.ngrams + pruned.ngrams_left_out == whole.ngrams and pruned.calibrated
    assert b"xylophonist" not in file.read_bytes()
    assert zlib.crc32(b"xylophonist").to_bytes(4, "little") not in file.read_bytes()
    test = synthetic(30, seed=5, noise=0)
    answers = ngstore.load(file).classify(test)
    assert (
        sum(answer.label == document.labels[0] for answer, document in zip(answers, test, strict=True)) > 22
    )


def made_up_words(seed, count):
    generator = random.Random(seed)
    return " ".join("".join(generator.choices("bcdfghjklmnpqrstvwxz", k=9)) for _ in range(count))


@pytest.mark.parametrize("model", ["stacked", "weighted", "naive-bayes"])
def test_the_cost_and_the_confidences_are_those_on_new_texts(local, file, model):
    """Only a word that two texts share gives the label, so holding one out makes that word rare."""

    def text(pair, twin):
        return f"{made_up_words(pair, 1)} {made_up_words(f'{pair} {twin}', 3)} the end"

    documents = [Document(text(pair, twin), ("abcd"[pair % 4],)) for pair in range(200) for twin in range(2)]
    local.train(documents, model=model)
    cost = local.export_model(file).cost
    assert cost.documents == 400 and cost.whole_accuracy > 0.75 and cost.pruned_accuracy < 0.4
    answers = ngstore.load(file).classify([text(pair, 0) for pair in range(200, 300)])
    assert np.mean([answer.confidence or 0 for answer in answers]) < 0.35  # chance is 0.25


def test_the_cost_is_that_of_stores_without_the_held_out_documents(local, file, tmp_path):
    documents = [replace(x, text=" ".join(x.text.split()[:3])) for x in synthetic(45)]
    local.train(documents, model="naive-bayes")
    cost, data, right = local.export_model(file, min_documents=3).cost, InMemory.of(documents), Counter()
    for number, split in enumerate(held_out.splits(data, data.sample())):
        held = {example.id for example in split.scored}
        with Store(tmp_path / f"{number}.db") as smaller:
            smaller.train([x for x in documents if x.id not in held], model="naive-bayes")
            for fewest in (1, 3):
                smaller.export_model(file, min_documents=fewest)
                loaded = ngstore.load(file)
                right[fewest] += sum(loaded.classify(x).label in x.labels for x in documents if x.id in held)
    assert cost == ngstore.PruningCost(45, right[1] / 45, right[3] / 45) and right[1] != right[3]


def test_a_form_letter_stays_but_not_the_names_in_it(local, file):
    letter = "Dear {}, your subscription to our quarterly magazine has been renewed for another year"
    names = made_up_words(0, 12).split()
    local.train([*synthetic(40), *(Document(letter.format(name), ("renewal",)) for name in names)])
    assert local.export_model(file).small_categories == []
    assert ngstore.load(file).classify(letter.format("Ann")).label == "renewal"
    assert spellings(file).isdisjoint(names)


@pytest.mark.parametrize("model", SHIPPED)
def test_a_tiny_store_is_pruned_too_and_names_the_categories_that_suffer(local, file, model):
    local.train([*synthetic(12), Document("xylophonist", ("music",))], model=model)
    exported = local.export_model(file)
    assert (exported.cost, exported.calibrated, exported.small_categories) == (None, False, ["music"])
    assert b"xylophonist" not in file.read_bytes()
    assert len(ngstore.load(file).classify(PROBES)) == len(PROBES)
    said = run("model", "export", file).out
    assert "too few documents to measure" in said and "of their own: music" in said


def test_a_file_that_would_hold_no_ngram_is_refused(local, file):
    local.train([Document("soup", ("food",)), Document("moon", ("space",))])
    assert "set --min-documents to 1" in " ".join(run("model", "export", file).err.split())
    assert not file.exists()


@pytest.mark.parametrize(
    "array",
    [
        lambda counts: np.array(counts.ngrams.spell()[:2]),
        lambda counts: 1 / counts.row_lengths,
        lambda counts: np.zeros((2**12, counts.width)),
    ],
    ids=["spellings", "aligned with the counts", "hashed weights"],
)
def test_a_plugin_whose_arrays_may_hold_ngrams_is_exported_only_as_an_exact_copy(local, file, array):
    class Opaque(Aligned):
        def fit(self, training):
            self.counts = training.counts(self.scheme)
            training.cached(lambda: {"opaque": array(self.counts)})
            return self

        def score(self, texts):
            return texts.count(self.scheme).dot(self.counts)

    local.train(synthetic(40))
    with registry.restored_afterwards():
        ngstore.register("classifier", Opaque, "opaque")
        assert "`min_documents` to 1" in refusal(local.export_model, file, model="opaque")
        assert not file.exists()
        assert local.export_model(file, model="opaque", min_documents=1).ngrams_left_out == 0


def test_a_model_that_needs_the_documents_is_named_and_the_old_file_stays(local, file):
    local.train(synthetic(40))
    file.write_text("before")
    for spec in ("knn", "blend:models=knn+weighted"):
        assert f"'{spec}' reads the documents" in refusal(local.export_model, file, model=spec)
    assert "is a database" in refusal(local.export_model, file.with_name("default.db"))
    assert file.read_text() == "before"


class Aligned:
    """Its array has an element for each row of its table."""

    def __init__(self, unit: Unit = plugin("word")):
        self.scheme = Scheme(unit, 1)

    def schemes(self):
        return [self.scheme]

    def fit(self, training):
        counts = training.counts(self.scheme)
        self.state = training.cached(lambda: {"table": counts, "rarity": 1 / counts.row_lengths})
        return self

    def score(self, texts):
        table = self.state["table"]
        return texts.count(self.scheme).dot(
            table.with_values(table.values * self.state["rarity"][table.rows])
        )


def test_a_classifier_is_needed_at_the_same_version_and_a_file_is_never_run(local, file, tmp_path):
    local.train(synthetic(40))
    with registry.restored_afterwards():
        ngstore.register("classifier", Aligned, "aligned")
        local.export_model(file, model="aligned", min_documents=1)
        assert ngstore.load(file).classify(PROBES) == local.classify(PROBES, model="aligned")
        assert "'rarity'" in refusal(local.export_model, file, model="aligned")
        ngstore.register("classifier", type("Aligned", (Aligned,), {}), "aligned")
        assert "install that version" in refusal(ngstore.load, file)
    assert "there is no classifier 'aligned'" in refusal(ngstore.load, file)

    (code := tmp_path / "measure.py").write_text("def far(c): return -len(c.document_ranks)")
    assert "runs no code" in refusal(local.export_model, file, model=f"profile:measure={code}:far")
    facts = replace(format.read(file)[0], spec=f"{code}:far")
    code.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    file.with_name("crafted").write_bytes(b"".join(format.encoded(facts, [{}, {}])))
    assert "only installed plugins" in refusal(ngstore.load, file.with_name("crafted"))
    assert not (tmp_path / "ran").exists()


def test_a_damaged_newer_or_other_file_is_refused_with_the_cause(local, file):
    local.train(synthetic(40))
    local.export_model(file)
    whole = file.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(16, len(whole), 997)]
    cases = {
        "is damaged": [*flipped, *(whole[:size] for size in (14, 16, 19, 500, -1)), whole + b"\n"],
        "has format 3, newer": [whole[:14] + b"\3" + whole[15:]],
        "is not a model file": [b"", pickle.dumps({}), file.with_name("default.db").read_bytes()],
    }
    for cause, contents in cases.items():
        for number, content in enumerate(contents):
            (bad := file.with_name(f"{cause} {number}")).write_bytes(content)
            assert cause in refusal(ngstore.load, bad).removeprefix(str(bad))
    assert "No such file" in refusal(ngstore.load, file.with_name("absent"))


def test_a_file_with_a_right_checksum_and_wrong_arrays_is_refused(local, file):
    local.train(synthetic(40))
    local.export_model(file)
    facts, states = format.read(file)
    counts, *rest = map(packing.unpacked, states)
    beyond = {name: replace(table, columns=table.columns + 3) for name, table in counts.items()}
    for number, wrong in enumerate([[beyond, *rest], [counts, *rest[:-1]], []]):
        (bad := file.with_name(str(number))).write_bytes(b"".join(format.encoded(facts, wrong)))
        assert "is damaged" in refusal(ngstore.load, bad)


def test_it_loads_no_database_code_and_outlasts_any_change_to_its_file(local, file):
    local.train(synthetic(40))
    local.export_model(file)
    script = (
        "import sys, ngstore; print(ngstore.load(sys.argv[1]).classify('rocket orbit').label, *sys.modules)"
    )
    label, *modules = subprocess.check_output([sys.executable, "-c", script, file], text=True).split()
    assert label == "space" and {"sqlalchemy", "sqlite3", "scipy", "sklearn"}.isdisjoint(modules)
    assert {"ngstore.formats.mail", "tarfile", "ngstore.results.reports"}.isdisjoint(modules)

    loaded = ngstore.load(file)
    before = loaded.classify(PROBES)
    file.write_bytes(bytes(file.stat().st_size))
    assert loaded.classify(PROBES) == before
    local.train(synthetic(40, seed=1, prefix="more"))
    local.export_model(file)
    assert loaded.classify(PROBES) == before != ngstore.load(file).classify(PROBES)


def test_workers_give_the_same_answers(local, file, monkeypatch):
    local.train(synthetic(40))
    local.export_model(file, min_documents=1)
    monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 3)
    assert ngstore.load(file, jobs=2).classify(PROBES) == local.classify(PROBES)
    predictor = reading.read(file)[0]  # as it is sent where processes do not fork
    assert pickle.loads(pickle.dumps(predictor)).calibration.threshold == predictor.calibration.threshold


def test_the_estimator_writes_one(file):
    documents = synthetic(60)
    fitted = NgramClassifier().fit([d.text for d in documents], [ord(d.labels[0][2]) for d in documents])
    assert fitted.export_model(file).ngrams_left_out > 0
    fitted.export_model(file, min_documents=1)
    answers = ngstore.load(file).classify(PROBES[:8])
    assert [answer.label for answer in answers] == list(map(str, fitted.predict(PROBES[:8])))
    assert np.allclose(
        [a.confidence for a in answers], fitted.predict_proba(PROBES[:8]).max(axis=1), atol=0.02
    )


def test_the_commands(local, file, tmp_path):
    local.train(synthetic(40))
    said = run("model", "export", file).out
    assert "no text, id or metadata" in said and "On 40 held-out documents, accuracy is" in said
    assert "can give away a name" in run("model", "export", file, "--min-documents", 1).out
    new = write_jsonl(tmp_path / "new.jsonl", synthetic(5, seed=2))
    for command in (["classify", new, "--least-confident", 2], ["explain", "-t", "moon soup"]):
        assert run(*command, "--model-file", file) == run(*command)
        assert "is an input" in run(*command, "--model-file", file, "-o", file).err
    for flags in (["--save"], ["--inbox"], ["--model", "knn"], ["--db", "other.db"]):
        refused = run("classify", new, "--model-file", file, *flags)
        assert refused.code == 2 and flags[0] in refused.err


@pytest.mark.parametrize("saved", sorted(FORMATS.glob("*.ngmodel")), ids=lambda path: path.stem)
def test_every_released_format_gives_the_answers_that_it_gave(saved):
    """These files were written once, from every fourth row of the example corpus. Never write them again."""
    expected = json.loads(saved.with_suffix(".json").read_text(encoding="utf-8"))
    answers = ngstore.load(saved).classify([row["text"] for row in expected])
    assert [answer.labels for answer in answers] == [row["labels"] for row in expected]
    assert [a.confidence for a in answers] == pytest.approx([row["confidence"] for row in expected], abs=1e-6)


def test_the_present_format_has_a_saved_file():
    assert list(FORMATS.glob(f"{format.FORMAT}-*.ngmodel"))


def test_states_are_found_by_name_and_not_by_their_order(file):
    saved = FORMATS / "2-others.ngmodel"
    facts, states = format.read(saved)
    counts, totals, *fitted = map(packing.unpacked, states)
    assert len(fitted) == 6
    reversed_facts = replace(facts, state_names=facts.state_names[::-1])
    file.write_bytes(b"".join(format.encoded(reversed_facts, [counts, totals, *fitted[::-1]])))
    texts = ["I was charged twice", "Where is my parcel?"]
    assert ngstore.load(file).classify(texts) == ngstore.load(saved).classify(texts)


def test_a_state_is_found_after_its_classifier_has_gained_an_option(file):
    saved = FORMATS / "2-stacked.ngmodel"
    facts, states = format.read(saved)
    names = [name.replace("balance=0.1,", "") for name in facts.state_names]
    assert names != facts.state_names
    older = replace(facts, state_names=names)
    file.write_bytes(b"".join(format.encoded(older, list(map(packing.unpacked, states)))))
    assert ngstore.load(file).classify("my invoice") == ngstore.load(saved).classify("my invoice")
