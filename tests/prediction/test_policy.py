"""The decision policy: thresholds, retired categories and rules, through every interface."""

import json

import pytest
from support.helpers import run, synthetic, with_metadata

import ngstore
from ngstore import Document, NgstoreError, Store
from ngstore.results import Policy, Rule

DOCUMENTS = synthetic(120, noise=0.4)
CLEAR, TORN = "rocket moon orbit launch comet probe", "rocket moon orbit soup bread the a"


@pytest.fixture
def local(tmp_path):
    with Store(tmp_path / "local.db") as store:
        store.train(DOCUMENTS)
        yield store


def test_the_policy_is_kept_copied_and_undone(store, tmp_path):
    store.train(DOCUMENTS)
    store.set_threshold("SPACE", 0.75)
    store.retire_category("sport")
    store.add_rule('it\'s "urgent"', "food")
    store.add_rule("ann@example.org", "space", column="From")
    rules = [Rule(1, 'it\'s "urgent"', "food"), Rule(2, "ann@example.org", "space", "From")]
    whole = Policy({"space": 0.75}, ["sport"], rules)
    assert store.policy() == whole
    assert store.sql("select * from thresholds") == [{"category": "space", "threshold": 0.75}]
    assert store.sql("select * from retired_categories") == [{"category": "sport"}]
    assert [
        Rule(x["id"], x["phrase"], x["category"], x["column_name"]) for x in store.sql("select * from rules")
    ] == rules

    store.copy(tmp_path / "copy.db")
    with Store(tmp_path / "copy.db") as copy, Store(tmp_path / "mirror.db") as mirror:
        mirror.train(store.export())
        assert copy.policy() == mirror.policy() == whole
        store.undo(3)
        store.remove_rule(1)
        mirror.train(store.export(), sync=True)
        assert mirror.policy() == store.policy() == Policy({"space": 0.75}, [], rules[1:])
    assert store.add_rule("later", "food").rule.id == 3
    store.set_threshold("space", 0.5)
    with pytest.raises(NgstoreError, match="same part of the policy"):
        store.undo(2)
    assert store.check() == []


def test_a_threshold_withholds_only_its_own_category(local):
    before = local.classify([CLEAR, TORN, "soup bread oven rocket moon garlic"])
    assert [x.label for x in before] == ["space", "space", "food"]
    least = (before[0].confidence + max(before[1].confidence, before[2].confidence)) / 2
    texts = [CLEAR, TORN, "soup bread oven rocket moon garlic"]
    for_one_call = local.classify(texts, min_confidence={"space": least})
    local.set_threshold("space", least)
    for answers in (for_one_call, local.classify(texts)):
        assert [(x.label, x.best_guess) for x in answers] == [
            ("space", "space"),
            (None, "space"),
            ("food", "food"),
        ]
    assert local.explain(TORN).label == "space"
    local.add_to_inbox([Document(TORN)])
    assert local.inbox()[0].suggestion == "space"


@pytest.mark.parametrize("wrong", [{"space": 2}, {"space": "high"}, {"nothing": 0.5}, {1: 0.5}, "0.5", [0.5]])
def test_a_bad_least_confidence_is_refused(local, wrong):
    with pytest.raises(NgstoreError) as refusal:
        local.classify(CLEAR, min_confidence=wrong)
    assert refusal.value.parameter == "min_confidence"


@pytest.mark.parametrize("model", ["stacked", "profile:n=3", "weighted:decision=threshold"])
def test_a_retired_category_is_never_listed(local, model):
    assert local.classify(TORN, model=model, only=["sport"]).labels == ["sport"]
    for_one_call = local.classify(TORN, model=model, only=["food", "sport"])
    local.retire_category("space")
    answer = local.classify(TORN, model=model)
    assert (answer.labels[0], [x.label for x in answer.scores]) == ("food", ["food", "sport"])
    assert answer.scores == for_one_call.scores
    with pytest.raises(NgstoreError, match="is retired"):
        local.classify(TORN, only="space")
    local.retire_category("food")
    with pytest.raises(NgstoreError, match="the only category"):
        local.retire_category("sport")


def test_the_first_matching_rule_decides(local):
    local.add_rule("Moon  orbit", "sport")
    local.add_rule("rocket", "food")
    local.add_rule("ANN@example.org", "food", column="from")
    local.add_rule("账户", "space")
    quoting = "The comet probe is on its way to the galaxy.\n\nOn Monday, Bo wrote:\n> what about the rocket"
    texts = [CLEAR, "a ROCKET!", "rockets probe", quoting, "无法登录账户"]
    answers = local.classify(texts, min_confidence=0.01)
    assert [(x.label, x.rule and x.rule.id) for x in answers] == [
        ("sport", 1), ("food", 2), ("space", None), ("space", None), ("space", 4),
    ]  # fmt: skip
    assert (answers[0].confidence, answers[0].scores[0].label) == (1, "space")
    for text in ("comet probe", ""):
        row = {"text": text, "From": "Ann Lee <ann@example.org>"}
        assert local.classify(row).rule.id == local.explain(row).rule.id == 3
    explained = local.explain(CLEAR)
    assert (explained.label, explained.runner_up) == ("sport", "space")
    assert local.classify(CLEAR, only=["food", "space"]).rule.id == 2


def test_a_new_rule_is_tested_on_the_documents(local):
    local.add_rule("moon", "space")
    matching = [x for x in DOCUMENTS if "rocket" in x.text.split()]
    added = local.add_rule("rocket", "space", dry_run=True)
    assert added.matches == len(matching)
    assert added.contradicts == sum(x.labels != ("space",) for x in matching) > 0
    assert added.overruled == sum("moon" in x.text.split() for x in matching) > 0
    assert len(local.policy().rules) == 1
    with pytest.raises(NgstoreError, match="rule 1 gives 'space'"):
        local.add_rule("MOON", "food")


def test_the_policy_follows_renames_and_merges(local):
    local.set_threshold("space", 0.9)
    local.set_threshold("food", 0.6)
    local.retire_category("sport")
    local.add_rule("moon", "space")
    first = local.policy()
    local.rename_category("sport", "games")
    local.merge_categories(["space"], into="food")
    assert local.policy() == Policy({"food": 0.9}, ["games"], [Rule(1, "moon", "food")])
    local.undo(7)
    local.undo(6)
    assert local.policy() == first
    local.remove_category("space", yes=True)
    assert local.policy() == Policy({"food": 0.6}, ["sport"], [])


def test_an_erased_rule_leaves_no_trace(local, tmp_path):
    local.add_rule("ann@example.org", "food", column="from")
    local.remove_rule(1)
    assert b"ann@example.org" in (tmp_path / "local.db").read_bytes()
    local.remove_rule(1, erase=True)
    assert b"ann@example.org" not in b"".join(path.read_bytes() for path in tmp_path.glob("local.db*"))
    local.undo(3)
    assert local.policy().rules == []


def test_every_interface_gives_the_same_answers(tmp_path):
    db, file, rows = tmp_path / "store.db", tmp_path / "model.ngmodel", tmp_path / "rows.jsonl"
    tests = [
        {"id": x.id, "text": x.text, "label": x.labels[0], "desk": "vip" if number % 7 == 0 else ""}
        for number, x in enumerate(synthetic(60, noise=0.6, seed=5))
    ]
    rows.write_text("\n".join(map(json.dumps, tests)))
    with Store(db) as store:
        store.train(DOCUMENTS)
        run("category", "threshold", "space", "0.9", "--db", db)
        run("category", "retire", "sport", "--db", db)
        run("rule", "add", "vip", "food", "--column", "desk", "--db", db)
        expected = [x.label for x in store.classify(tests)]
        assert set(expected) == {"food", "space", None}
        assert set(expected[::7]) == {"food"}
        store.export_model(file, min_documents=1)
        assert [x.label for x in ngstore.load(file).classify(tests)] == expected
        assert ngstore.load(file).policy() == store.policy()
        assert [x["label"] for x in run("classify", rows, "--db", db, "--format", "json").json] == expected
        # The second evaluation fits a model in memory, as a cross-validation does.
        for scored in (store.evaluate(rows), store.evaluate(rows, where="id <> ''")):
            labels = store.sql("select document, label from run_documents where run = ?", [scored.id])
            assert {x["document"]: x["label"] for x in labels} == dict(
                zip((x["id"] for x in tests), expected, strict=True)
            )
            assert scored.policy == "1 retired category, 1 rule, 1 threshold"


def test_a_cross_validation_reads_the_stored_columns(local):
    local.train(with_metadata(DOCUMENTS, desk=lambda n: DOCUMENTS[n].labels[0][::-1]), yes=True)
    assert local.evaluate(model="weighted").accuracy < 1
    for name in ("food", "space", "sport"):
        assert local.add_rule(name[::-1], name, column="desk").contradicts == 0
    assert local.evaluate(model="weighted").accuracy == 1


def test_chosen_thresholds_reach_the_precision_on_new_texts(tmp_path):
    new = synthetic(3000, noise=0.5, seed=9)
    with Store(tmp_path / "store.db") as store:
        store.train(synthetic(600, noise=0.5), model="weighted")
        assert store.evaluate(new).accuracy < 0.8
        chosen = store.choose_thresholds(0.9)
        assert store.policy().thresholds == {row.category: row.threshold for row in chosen.categories}
        right = [x.label in y.labels for x, y in zip(store.classify(new), new, strict=True) if x.label]
    assert sum(right) / len(right) == pytest.approx(0.9, abs=0.04)
    assert len(right) / len(new) == pytest.approx(chosen.answered, abs=0.08)


def test_a_parent_label_is_subject_to_its_own_policy(tmp_path):
    paths = {"space": "fun/space", "food": "fun/food", "sport": "fun"}
    with Store(tmp_path / "paths.db") as store:
        documents = [Document(x.text, (paths[x.labels[0]],)) for x in DOCUMENTS]
        store.train(documents, options=ngstore.ReadOptions(path_separator="/"))
        unsure = store.classify(TORN, only=["fun/space", "fun/food"]).confidence + 0.001
        store.set_threshold("fun/space", unsure)
        store.set_threshold("fun/food", unsure)
        assert store.classify(TORN).label == "fun"
        assert store.classify(TORN, only=["fun/space", "fun/food"]).label is None
        store.retire_category("fun")
        assert store.classify(TORN).label is None


@pytest.mark.parametrize(("retired", "after"), [(["food", "sport"], ["old"]), (["food"], [])])
def test_a_merge_under_a_new_name_is_retired_if_all_its_parts_were(local, retired, after):
    for name in retired:
        local.retire_category(name)
    local.merge_categories(["food", "sport"], "old")
    assert local.policy().retired == after
    local.undo()
    assert local.policy().retired == retired


def test_the_entries_of_a_category_without_documents_can_be_removed(local):
    local.train([Document("a passing fad", ("fad",), "fad")])
    local.set_threshold("fad", 0.5)
    local.retire_category("fad")
    local.relabel({"fad": "food"})
    assert local.policy() == Policy({"fad": 0.5}, ["fad"], [])
    local.set_threshold("fad", None)
    local.retire_category("fad", off=True)
    assert local.policy() == Policy({}, [], [])
    with pytest.raises(NgstoreError, match="no category"):
        local.retire_category("fad", off=True)


def test_a_merge_cannot_retire_the_last_category_in_use(local):
    local.retire_category("sport")
    with pytest.raises(NgstoreError, match="no category would be left"):
        local.merge_categories(["food", "space"], "sport")
    local.merge_categories(["food"], "sport")
    assert local.classify(TORN).label == "space"
