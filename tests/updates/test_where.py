"""Choosing documents by a condition."""

from datetime import date

import pytest
from support.helpers import contents, every_table, labels, run, synthetic, with_metadata

from ngstore import Document, NgstoreError
from ngstore.errors import ConfirmationError

ANN = "metadata ->> 'customer' = 'ann-4711'"


@pytest.fixture
def customers(store):
    store.train(with_metadata(synthetic(60), customer=lambda n: "bob" if n % 10 else "ann-4711"))
    return store


def test_one_command_erases_a_customer_everywhere(customers, db):
    hers = [Document(f"zyxwv {name}", id=f"her-{name}", metadata={"customer": "ann-4711"}) for name in "ab"]
    customers.add_to_inbox([hers[0], Document("stays", id="his")])
    customers.classify([*hers, Document("rocket", id="d0"), Document("soup", id="other")], save=True)
    customers.evaluate(by="customer", folds=2)
    customers.evaluate(test_where=ANN)
    before = every_table(customers)
    assert run("remove", "--where", ANN, "--dry-run", "--db", db).code == 0
    assert every_table(customers) == before
    done = run("remove", "--where", ANN, "--db", db, "--format", "json")
    assert "selects 6 of 60 documents, 1 in the inbox, and 1 with only saved predictions" in done.err
    assert [done.json[key] for key in ("removed", "inbox", "missing")] == [6, 1, 1]
    assert not any(trace in every_table(customers) for trace in ("ann-4711", "zyxwv", "her-"))
    assert [x["document"] for x in customers.sql("select document from predictions")] == ["other"]
    assert [x["value"] for x in customers.sql("select value from run_slices")] == ["bob"]
    assert (customers.add_to_inbox(hers).kept_out, [x.id for x in customers.inbox()]) == (2, ["his"])
    customers.classify(hers, save=True, inbox=True)
    assert "ann-4711" not in every_table(customers)
    assert customers.check() == []


def test_a_large_change_asks_and_says_its_count_once(customers, caplog):
    for change in (
        lambda: customers.remove(where=f"not {ANN}"),
        lambda: customers.relabel("x", where="true"),
    ):
        with pytest.raises(ConfirmationError):
            change()
    with caplog.at_level("INFO", "ngstore"):
        assert customers.remove(where=f"not {ANN}", yes=lambda doubt: "54 documents" in doubt).removed == 54
    assert caplog.text.count("selects") == 1


@pytest.mark.parametrize(
    "where",
    [
        "",
        "nothing = 1",
        "true); delete from _documents; --",
        "true); commit; drop table _counts; select (1",
        "pg_advisory_lock(1) is null",
        "lo_create(0) > 0",
    ],
)
def test_a_condition_can_only_read(customers, where):
    before = contents(customers)
    with pytest.raises(NgstoreError) as error:
        customers.remove(where=where, yes=True)
    assert (error.value.parameter, contents(customers)) == ("where", before)


def test_a_category_is_split_and_joined_again(store, db):
    store.train(
        [
            Document(text, names, text)
            for text, names in [("card", ("bill", "urgent")), ("cash", ("bill",)), ("cards", ("ship",))]
        ]
    )
    before = labels(store)
    assert (
        run(
            "relabel",
            "--where",
            "text like 'card%' -- the cards",
            "--replacing",
            "bill",
            "plastic",
            "--db",
            db,
        ).code
        == 0
    )
    assert labels(store) == before | {"card": ["plastic", "urgent"]}
    store.undo()
    done = store.relabel(["ship"], where="text like 'card%'")
    assert (done.changed, done.unchanged, done.confirmed, labels(store)) == (
        1,
        1,
        0,
        before | {"card": ["ship"]},
    )


def test_export_and_audit(customers):
    customers.train(
        [
            Document("rocket moon orbit comet", ("food",), f"odd-{x}", {"customer": x})
            for x in ("ann-4711", "bob")
        ]
    )
    assert {row["metadata"]["customer"] for row in customers.export(where=ANN)} == {"ann-4711"}
    assert list(customers.export(where="false")) == []
    hers = [x.id for x in customers.audit() if x.metadata["customer"] == "ann-4711"]
    assert [x.id for x in customers.audit(where=ANN)] == hers
    assert "odd-ann-4711" in hers


def test_parameters_are_written_alike_on_both_databases(customers, db):
    query = (
        "select count(*) as n from documents where metadata ->> 'customer' = {} "
        "and added_at > {} and ':x?%' <> ''"
    )
    assert customers.sql(query.format(":who", ":day"), {"who": "bob", "day": date(2020, 1, 1)}) == [{"n": 54}]
    assert customers.sql(query.format("?", "?"), ["bob' or 'a' = 'a", "2020"]) == [{"n": 0}]
    assert run(
        "sql", query.format(":a", ":b"), "-p", "a=bob", "-p", "b=2", "--db", db, "--format", "json"
    ).json == [{"n": 54}]
    with pytest.raises(NgstoreError, match="query failed"):
        customers.sql("select :a as a, :b as b", {"a": 1})


def test_a_number_is_found_as_text_and_a_quoted_name_must_be_a_column(store, db):
    store.train(with_metadata(synthetic(9), account=lambda n: 40 + n))
    assert store.remove(where="metadata ->> 'account' = '42' or metadata->>'account' in ('43')").removed == 2
    with pytest.raises(NgstoreError, match="customer"):
        store.remove(where="\"customer\" <> 'ann'", yes=True)
    query = "select category from document_labels group by 1 having count(*) >= :n"
    assert len(run("sql", query, "-p", "n=3", "--db", db, "--format", "json").json) == 1
    found = store.evaluate(test_where="length(text) = 12345 or id = 'd0' -- Ann")
    assert found.test_selection == "length(text) = … or id = … …"


def test_what_a_condition_means_for_texts_with_no_label(customers):
    customers.add_to_inbox([Document("waits", id="w")])
    customers.classify(
        [Document("x", id="d1", metadata={"customer": "eve"}), Document("y", id="p")], save=True
    )
    done = customers.remove(where="id not in (select document from document_labels where document <> 'd2')")
    assert (done.removed, done.inbox, done.missing) == (1, 0, 0)
    assert customers.remove(where="metadata ->> 'customer' = 'eve'").removed == 0
    assert [x["document"] for x in customers.sql("select document from predictions")] == ["p"]
