"""The decision policy: thresholds, retired categories and rules, through every interface."""

import json

import pytest
from support.helpers import run, synthetic, with_metadata

import ngstore
from ngstore import Document, NgstoreError, Store
from ngstore.results import ChosenThresholds, Rule, StoredPolicy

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
    whole = StoredPolicy({"space": 0.75}, ["sport"], rules)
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
        assert mirror.policy() == store.policy() == StoredPolicy({"space": 0.75}, [], rules[1:])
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


def test_an_audit_suggests_no_retired_category(local):
    local.train([
        Document(CLEAR + " soup", ("food",), "looks retired"),
        Document("soup bread oven garlic", ("space",), "slip"),
    ])  # fmt: skip
    before = {x.id: x.label for x in local.audit()}
    assert (before["looks retired"], before["slip"]) == ("space", "food")
    local.retire_category("space")
    # The documents that rightly have the retired label do not become suspects.
    assert {x.id: x.label for x in local.audit()} == {k: v for k, v in before.items() if v != "space"}


def test_a_store_that_is_left_with_only_retired_categories_says_so(local):
    local.retire_category("sport")
    assert local.retire_category("food").effects == ["Policy: food is retired."]
    removal = local.remove_category("space", yes=True)
    assert removal.effects[-1] == "Every category that is left is retired, so no text gets a label."
    with pytest.raises(NgstoreError, match="every category is retired"):
        local.explain(TORN)
    with pytest.raises(NgstoreError, match="every category is retired"):
        local.choose_thresholds(0.9)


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
    assert local.policy() == StoredPolicy({"food": 0.9}, ["games"], [Rule(1, "moon", "food")])
    local.undo(7)
    local.undo(6)
    assert local.policy() == first
    local.remove_category("space", yes=True)
    assert local.policy() == StoredPolicy({"food": 0.6}, ["sport"], [])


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
    assert local.policy() == StoredPolicy({"fad": 0.5}, ["fad"], [])
    local.set_threshold("fad", None)
    local.retire_category("fad", off=True)
    assert local.policy() == StoredPolicy({}, [], [])
    with pytest.raises(NgstoreError, match="no category"):
        local.retire_category("fad", off=True)


def test_a_merge_cannot_retire_the_last_category_in_use(local):
    local.retire_category("sport")
    with pytest.raises(NgstoreError, match="no category would be left"):
        local.merge_categories(["food", "space"], "sport")
    local.merge_categories(["food"], "sport")
    assert local.classify(TORN).label == "space"


def test_an_erasure_names_the_rules_that_keep_its_values(store, db):
    ann = {"sender": "Ann Lee <ANN@x.org>"}
    store.train([*DOCUMENTS, Document("rocket\n\nBest regards,\nAnn Lee", ("space",), "a1", ann)])
    store.train([Document("moon", ("space",), "a2", ann)])
    store.classify([Document("soup", id="b1", metadata={"sender": "bob@x.org"})], save=True)
    for phrase, column in (
        ("rocket", None),
        ("ann lee", None),
        ("ann@x.org", "Sender"),
        ("bob@x.org", "from"),
    ):
        store.add_rule(phrase, "food", column=column)
    store.remove_rule(2)

    def named(*ids):
        effects = store.remove(ids, dry_run=True).effects
        return [x.values["number"] for x in effects if "still holds" in x]

    assert (named("a1"), named("a1", "a2"), named("b1"), named("d0")) == ([], [2, 3], [4], [])
    assert run("remove", "b1", "--db", db).out.splitlines()[2] == (
        "Rule 4 still holds a value that is only in the erased records: "
        "`ngstore rule remove --erase 4` erases it."
    )
    store.remove_rule(2, erase=True)
    assert named("a1", "a2") == [3]
    with pytest.raises(NgstoreError, match="what `rule remove` erased is gone for good"):
        store.undo()


def test_a_summary_says_what_happens_to_the_policy(local):
    local.set_threshold("space", 0.75)
    local.add_rule("comet", "space")
    retired = local.retire_category("sport").revision
    assert local.undo().effects == ["Policy: sport is not retired."]
    assert local.rename_category("space", "sky").effects[-1] == (
        "Policy: rule 1 answers sky, sky has the threshold 0.75, space has no threshold."
    )
    removal = local.remove_category("sky", yes=True)
    assert removal.effects[-1] == "Policy: rule 1 is removed, sky has no threshold."
    assert [x.policy for x in local.changes([1, retired])] == [[], ["sport is retired"]]


def test_commands_mention_the_policy_where_it_matters(local, tmp_path):
    db = "--db", tmp_path / "local.db"
    local.retire_category("sport")
    assert run("category", "list", *db).err == "Retired: sport.\n"
    assert "rules" not in run("export", "--where", "id = 'd1'", *db).err
    local.add_rule("ann@x.org", "food", column="sender")
    assert "phrases of all the store's rules" in run("export", "--where", "id = 'd1'", *db).err
    exported = run("model", "export", tmp_path / "m.ngmodel", "--min-documents", 1, *db)
    assert "It also holds the phrases of 1 rule," in exported.out
    assert run("history", "--revision", 3, *db).out.splitlines()[1] == "Policy: rule 1 answers food"


def test_another_spelling_of_a_value_is_the_same_rule(local):
    first = local.add_rule("ann@x.org", "food", column="reply to").rule
    assert local.add_rule("Ann Lee <ANN@x.org>", "food", column="Reply-To").rule == first
    with pytest.raises(NgstoreError, match="rule 1 gives 'food' to the same texts"):
        local.add_rule("Ann Lee <ANN@x.org>", "space", column="Reply-To")


def test_numbers_name_categories_as_they_do_in_labels(tmp_path):
    numbers = {"space": 1, "food": 2, "sport": 3}
    with Store(tmp_path / "numbers.db") as store:
        store.train([(x.text, numbers[x.labels[0]]) for x in DOCUMENTS])
        assert store.classify(CLEAR, only=[1, 2]).label == "1"
        store.set_threshold(1, 0.5)
        store.retire_category(3)
        store.add_rule(503, 2, column="code")
        assert store.policy() == StoredPolicy({"1": 0.5}, ["3"], [Rule(1, "503", "2", "code")])


def test_a_mistyped_category_in_one_call_gets_a_suggestion(local):
    with pytest.raises(NgstoreError, match="no category 'spase': did you mean 'space'"):
        local.classify(CLEAR, only="spase")


def test_thresholds_that_fall_short_say_so(local, tmp_path, monkeypatch):
    for precision, is_short in (0.89, False), (0.85, True):
        chosen = ChosenThresholds(1, True, [], 100, 0.5, precision)
        monkeypatch.setattr(Store, "choose_thresholds", lambda *_, chosen=chosen, **__: chosen)
        printed = run("category", "threshold", "--precision", 0.9, "--db", tmp_path / "local.db").out
        assert ("That falls short of 90.0%" in printed) == is_short
