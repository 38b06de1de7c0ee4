"""Every way of answering reads a record's feature columns, and an explanation says which part counted."""

import json
import random
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas
import pytest
from support.helpers import run, synthetic
from support.tickets import OPTIONS, TEAMS, TICKET, from_each_sender, tickets

import ngstore
from ngstore import Document, NgstoreError, Store
from ngstore.api import Reasons, Scheme, Texts, Unit, passages, plugin
from ngstore.prediction.model_files import format
from ngstore.runtime import registry
from ngstore.sklearn import NgramClassifier

LABELS = list(TEAMS.values())
QUOTED_WEIGHT, VALUE_WEIGHT = 0.25, 10


@dataclass(frozen=True)
class Tally:
    """Gives each category its share of the documents that have a word or a value."""

    unit: Unit = plugin("word")

    def schemes(self):
        return [Scheme(self.unit, 1)]

    def fit(self, training):
        return TallyScorer(training, self.schemes()[0])


class TallyScorer:
    def __init__(self, training, words):
        self.training, self.words = training, words

    def score(self, texts):
        records = [Texts([text], [features]) for text, features in zip(texts, texts.features, strict=True)]
        categories = range(len(self.training.categories))
        sums = [[sum(map(np.sum, self.explain(x, k).parts.values())) for k in categories] for x in records]
        return np.reshape(sums, (len(texts), len(categories)))

    def explain(self, texts, category):
        seen = texts.count(self.words)
        others = Texts([" ".join(x.text for x in passages(texts[0]) if not x.is_own)]).count(self.words)
        times_quoted, shares = others.select(seen.ngrams).column(0), self._shares(texts, self.words, category)
        quoted = QUOTED_WEIGHT * times_quoted * shares
        parts = {self.words: (seen.values - times_quoted) * shares + quoted}
        for scheme in self.training.feature_schemes:
            if scheme.column in texts.features[0]:
                parts[scheme] = VALUE_WEIGHT * self._shares(texts, scheme, category)
        return Reasons(parts, quoted={self.words: quoted})

    def _shares(self, texts, scheme, category):
        stored = self.training.lookup(scheme, texts.count(scheme).ngrams)
        documents = stored.with_values(stored.documents)
        return documents.column(category) / np.maximum(documents.matrix().sum(axis=1), 1)


@dataclass(frozen=True)
class Remembering(Tally):
    """Keeps a table for each scheme and one of whole texts' hashes, none of which says what it is of."""

    def fit(self, training):
        def tables():
            schemes = [*self.schemes(), *training.feature_schemes]
            found = {f"of {scheme.column}": training.counts(scheme) for scheme in schemes}
            return found | {"repeats": Texts([""], [{"": ("5f3a9c",)}]).count(Scheme.of_column(""))}

        training.cached(tables)
        return super().fit(training)


@pytest.fixture(autouse=True)
def _plugins():
    with registry.restored_afterwards():
        ngstore.register("classifier", Tally, "tally")
        ngstore.register("classifier", Remembering, "remembering")
        yield


@pytest.fixture
def local(tmp_path):
    with Store(tmp_path / "default.db") as store:
        store.train(tickets(), options=OPTIONS, model="tally")
        yield store


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tickets.ngmodel"


def labels(answers):
    return [answer.label for answer in answers]


def scores(answer):
    return {score.label: score.score for score in answer.scores}


def test_rows_frames_documents_and_files_get_the_same_answers(store, tmp_path):
    store.train(tickets(), options=OPTIONS, model="tally")
    rows = from_each_sender()
    answers = store.classify(rows)  # This call looks values up in the database, and the next loads them.
    assert (labels(answers), store.feature_columns()) == (LABELS, ["sender"])
    assert [store.classify(row) for row in rows] == answers
    frame = pandas.DataFrame(rows).rename(columns=str.upper)
    assert store.classify(frame) == answers
    frame.to_csv(tmp_path / "new.csv", index=False)
    assert [answer for _, answer in store.classify_files(tmp_path / "new.csv")] == answers
    text = "{summary}\n{details}".format(**TICKET)
    assert store.classify([Document(text, metadata={"sender": sender}) for sender in TEAMS]) == answers

    unknown = [TICKET, *({**TICKET, "sender": value} for value in ("dee", "", None, float("nan"), 7, []))]
    assert store.classify(unknown) == [store.classify(text)] * len(unknown)


def test_a_model_that_is_loaded_before_it_has_seen_a_value_can_read_one(local):
    local.load_model()
    assert labels(local.classify(from_each_sender())) == LABELS


@pytest.mark.slow
def test_workers_are_sent_the_values(tmp_path, monkeypatch):
    monkeypatch.setattr("ngstore.prediction.serving.batches.BATCH_CHARACTERS", 50)
    with Store(tmp_path / "shared.db", jobs=2) as store:
        store.train(tickets(), options=OPTIONS, model="tally")
        assert labels(store.classify(from_each_sender() * 4)) == LABELS * 4


def test_a_text_that_repeats_itself_is_scored_again_with_its_values(local, monkeypatch):
    local.load_model()
    scored, score = [], TallyScorer.score

    def recording(self, texts):
        scored.extend(texts.features)
        return score(self, texts)

    monkeypatch.setattr(TallyScorer, "score", recording)
    local.classify(["soup", {"text": "the rocket went to the moon with soup " * 9, "sender": "bo"}])
    assert len(scored) > 2 and all(features == {"sender": ("bo",)} for features in scored[1:])


def test_the_inbox_and_the_audit_use_the_values(store):
    rows = tickets()
    rows[0]["label"] = "support"
    store.train(rows, options=OPTIONS, model="tally")
    assert [(x.id, x.label) for x in store.audit()] == [("d0", "billing")]
    waiting = [{**row, "id": row["sender"], "summary": row["sender"]} for row in from_each_sender()]
    store.add_to_inbox([*waiting, {**TICKET, "id": "anonymous"}])
    first, *others = store.inbox()
    assert (first.id, {x.id: x.suggestion for x in others}) == ("anonymous", TEAMS)


MAIL = "rocket soup\n\n> rocket goal goal\n> bread\n\nmoon\n-- \nrocket"


def test_an_explanation_adds_up_by_part_and_by_word(local):
    row = {"text": MAIL, "sender": "ann lee"}
    found = local.explain(row)
    assert found.score == scores(local.classify(row))["billing"]
    best = found.contributions[0]
    assert (best.column, best.ngram, best.contribution) == ("sender", "ann lee", VALUE_WEIGHT)

    own, quoted, sender = found.subtotals
    assert [(x.part, x.column, x.values) for x in found.subtotals] == [
        ("own", None, []),
        ("quoted", None, []),
        ("column", "sender", ["ann lee"]),
    ]
    assert own.contribution == pytest.approx(scores(local.classify("rocket soup moon"))["billing"])
    in_full = scores(local.classify("rocket goal goal bread rocket"))["billing"]
    assert quoted.contribution == pytest.approx(QUOTED_WEIGHT * in_full)
    assert (sender.difference, found.score) == pytest.approx(
        (10, 10 + own.contribution + quoted.contribution)
    )

    assert "".join(span.text for span in found.spans) == MAIL
    assert [span.text.strip() for span in found.spans if not span.quoted] == ["rocket", "soup", "moon"]
    assert sum(span.weight for span in found.spans if span.quoted) == pytest.approx(quoted.difference)
    assert sum(span.weight for span in found.spans if not span.quoted) == pytest.approx(own.difference)
    first, *others = (span.weight for span in found.spans if "rocket" in span.text)
    assert first and others == pytest.approx([QUOTED_WEIGHT * first] * 2)


def test_an_explanation_names_only_the_parts_that_there_are(local):
    assert [x.part for x in local.explain("rocket soup").subtotals] == ["text"]
    new = local.explain({**TICKET, "sender": "dee"}).subtotals[-1]
    assert (new.values, new.contribution, new.difference) == (["dee"], 0, 0)
    unsplit = local.explain(MAIL, model="weighted")
    assert ([x.part for x in unsplit.subtotals], any(x.quoted for x in unsplit.spans)) == (["text"], False)
    frame = pandas.DataFrame(from_each_sender())
    assert local.explain(frame.iloc[1]).label == "shipping"
    for several in (frame, ["one", "two"]):
        with pytest.raises(NgstoreError, match="give one text or one row"):
            local.explain(several)


def test_the_commands_take_values_and_a_file_s_row(local, tmp_path):
    answer = run("classify", "--text", "rocket", "--value", "Sender=cy", "--format", "jsonl").out
    assert json.loads(answer)["label"] == "support"
    lines = run("explain", "--text", MAIL, "--value", "sender=ann lee", "--format", "table").out.splitlines()
    assert [line.startswith("(quoted or signature) ") for line in lines[2:6]] == [False, True, False, True]
    figures = "10.0000 0.0000 10.0000"
    rows = [" ".join(line.split()) for line in lines]
    assert f'sender "ann lee" {figures}' in rows and f'"ann lee" column sender {figures}' in rows
    assert any(row.startswith("quoted text and signature ") for row in rows)

    frame = pandas.DataFrame(from_each_sender()).assign(id=[1, 2, 3])
    frame.to_csv(new := tmp_path / "new.csv", index=False)
    explained = json.loads(run("explain", new, "--id", 2, "--format", "json").out)
    assert explained == asdict(local.explain(from_each_sender()[1]))
    for arguments, cause in [
        (["explain", new], "choose one with --id"),
        (["explain", new, "--id", 4], "no row with the id '4'"),
        (["explain"], "give either --text or a file"),
        (["explain", "--text", "rocket", "--value", "sendr=bo"], "Feature columns: 'sender'"),
        (["classify", "--text", "rocket", "--value", "bo"], "COLUMN=VALUE"),
        (["classify", new, "--value", "sender=bo"], "--value goes with --text"),
    ]:
        failed = run(*arguments)
        assert failed.code and cause in failed.err


def test_a_model_file_answers_and_explains_rows_as_its_store_does(store, file):
    # The export finds out what a model reads by scoring a few documents, which here have no values.
    rows = [row if row["id"] in ("d0", "d3", "d6") else {**row, "sender": None} for row in tickets(300)]
    store.train(rows, options=OPTIONS, model="tally")
    store.export_model(file, min_documents=1)
    loaded, new = ngstore.load(file), from_each_sender()
    assert (labels(loaded.classify(new)), loaded.feature_columns()) == (LABELS, ["sender"])
    assert loaded.classify(pandas.DataFrame(new)) == store.classify(new)
    assert loaded.classify(new[0]) == store.classify(new[0])
    assert loaded.explain(new[0]) == store.explain(new[0])
    assert "support" in run("classify", "--model-file", file, "-t", "soup", "--value", "sender=cy").out


def test_an_export_names_the_columns_whose_values_it_ships(local, file):
    said = run("model", "export", file, "--format", "table").out
    assert "values of 'sender'" in said and "metadata" not in said
    assert local.export_model(file, model="weighted", min_documents=1).feature_columns == []
    assert b"ann lee" not in file.read_bytes()


def test_a_column_that_says_nothing_does_not_stop_an_export(tmp_path, file):
    # By chance, the models of some folds use such a column, although the whole model does not.
    senders = random.Random(2)
    rows = [
        {"summary": "note", "details": x.text, "label": x.labels[0], "sender": senders.choice("abcdef")}
        for x in synthetic(90, noise=0.3, seed=2)
    ]
    with Store(tmp_path / "chance.db") as store:
        store.train(rows, options=OPTIONS)
        exported = store.export_model(file)
    assert exported.feature_columns == []
    assert ngstore.load(file).classify({**rows[0], "details": "rocket moon orbit"}).label == "space"


def test_a_rare_value_is_pruned_and_vouches_for_nothing_else(tmp_path, file):
    rows = [{**row, "owner": "bo"} for row in tickets()]
    rows[0]["sender"] = "rocket"  # This is a common word, but a rare value.
    rows[1]["details"] += " cy"  # This is a common value, but a rare word.
    rows[2]["owner"] = "cy"  # This is a common sender, but a rare owner.
    rows[3]["sender"] = "secret@example.com"
    rows.append({**rows[3], "id": "copy"})
    rows.append({**rows[4], "id": "copy of another sender's", "sender": "dee"})
    rows[5]["sender"] = "dee"
    with Store(tmp_path / "two.db") as store:
        store.train(rows, options=replace(OPTIONS, feature_columns=("sender", "owner")), model="remembering")
        store.export_model(file)
    counts, _, state, _ = format.read(file)[1]
    kept = {name: set(table.unpacked().ngrams.spell()) for name, table in (counts | state).items()}
    assert kept["of sender"] == kept["column 1 (sender)"] == {r"ann\x20lee", "bo", "cy", "dee"}
    assert kept["column 1 (owner)"] == kept["of owner"] == {"bo"}
    assert kept["of None"] == kept["word 1"] and "rocket" in kept["word 1"] and "cy" not in kept["word 1"]
    assert not kept["repeats"] and b"secret" not in file.read_bytes() and b"5f3a9c" not in file.read_bytes()
    assert labels(ngstore.load(file).classify(from_each_sender())) == LABELS


@pytest.mark.parametrize("model", ["tally", "stacked"])
@pytest.mark.slow
def test_a_store_with_times_and_repeated_texts_is_pruned_and_tested_on_its_latest_half(tmp_path, file, model):
    rows = tickets(400)
    for number in range(0, 400, 45):
        rows[number] |= {"summary": "standing", "details": "order"}
    with Store(tmp_path / "dated.db") as store:
        store.train(rows, options=replace(OPTIONS, time_column="day"), model=model)
        exported = store.export_model(file)
    assert (exported.cost.documents, exported.calibrated) == (200, True)
    assert exported.cost.pruned_accuracy > 0.95
    assert labels(ngstore.load(file).classify(from_each_sender())) == LABELS


def estimator(model, **named):
    return NgramClassifier(model, text_columns=["summary", "details"], feature_columns="sender", **named)


@pytest.mark.parametrize("model", ["tally", "stacked"])
@pytest.mark.parametrize("time_column", [None, "day"])
@pytest.mark.slow
def test_the_estimator_answers_as_a_store_does(tmp_path, file, model, time_column):
    rows, new = tickets(240), [*from_each_sender(), TICKET]
    with Store(tmp_path / "same.db") as store:
        store.train(rows, options=replace(OPTIONS, time_column=time_column), model=model)
        answers = store.classify(new)
    X = pandas.DataFrame(rows)
    y = X.pop("label")
    whole = estimator(model, time_column=time_column).fit(X, y)
    in_parts = (
        estimator(model, time_column=time_column).fit(rows[:100], y[:100]).partial_fit(X[100:], y[100:])
    )
    expected = np.array([[scores(answer)[label] for label in LABELS] for answer in answers])
    assert whole.decision_function(pandas.DataFrame(new)) == pytest.approx(expected)
    assert in_parts.decision_function(new) == pytest.approx(expected)
    whole.export_model(file, min_documents=1)
    shipped = ngstore.load(file).classify(new)
    assert labels(shipped)[:3] == LABELS
    assert [x.confidence for x in shipped] == pytest.approx([x.confidence for x in answers])


def test_the_estimator_works_in_a_pipeline_and_names_a_missing_column():
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    X = pandas.DataFrame(tickets(36))
    y = X.pop("label")
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame.drop(columns="id")), estimator("tally"))
    assert cross_val_score(pipeline, X, y, cv=2).tolist() == [1, 1]
    assert cross_val_score(estimator("tally"), X.to_dict("records"), y, cv=2).tolist() == [1, 1]
    fitted = estimator("tally").fit(X, y)
    assert fitted.predict([TICKET]) == fitted.predict(["rocket soup and a goal"])
    with pytest.raises(ValueError, match="there is no column 'sender'"):
        estimator("tally").fit(X.drop(columns="sender"), y)
    with pytest.raises(ValueError, match="must be a data frame"):
        estimator("tally").fit(X["details"], y)


class TestOneRow:
    @pytest.fixture(params=["store", "model file"])
    def model(self, request, tmp_path):
        rows = [{"Subject": "Help", "Note": text, "label": text} for text in ("card", "parcel")]
        with Store(tmp_path / "rows.db") as store:
            store.train(rows, options=ngstore.ReadOptions(text_columns=["Subject", "Note"]))
            store.export_model(tmp_path / "rows.ngmodel", min_documents=1)
            yield store if request.param == "store" else ngstore.load(tmp_path / "rows.ngmodel")

    def test_a_series_is_a_row_if_its_index_has_a_text_column(self, model):
        frame = pandas.DataFrame({"Subject": "Help", "Note": ["parcel", "card"], "n": 1}, index=["a", "b"])
        assert model.classify(frame.iloc[0]) == model.classify(frame)[0]
        assert model.explain(frame.iloc[0]).label == "parcel"
        assert [answer.label for answer in model.classify(frame["Note"])] == ["parcel", "card"]

    def test_a_missing_text_column_is_noted_as_for_a_file(self, model, tmp_path, caplog):
        (tmp_path / "new.csv").write_text("Subject,Nte\nHelp,card\n")
        with caplog.at_level("INFO", "ngstore"):
            model.classify({"Subject": "Help", "Nte": "card"})
            list(model.classify_files(tmp_path / "new.csv"))
        assert sum("has no column 'Note'" in message for message in caplog.messages) == 2


def test_a_profile_of_columns_says_how_to_get_one(tmp_path):
    with Store(tmp_path / "plain.db") as store:
        store.train(synthetic(6))
        with pytest.raises(ngstore.NgstoreError, match=r"no feature column.*`feature_columns`"):
            store.profile("space", unit="column")


def test_a_value_that_cannot_be_saved_is_found_by_its_record_and_column(local):
    rows = [{**TICKET, "id": "fine"}, {**TICKET, "id": "t7", "sender": ["ann", "b\0o"]}]
    with pytest.raises(ngstore.NgstoreError, match="id 't7': the metadata holds a NUL character in 'sender'"):
        local.classify(rows, save=True)
    assert local.sql("select * from predictions") == []
