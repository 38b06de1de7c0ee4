"""The listings of duplicates, of the inbox and of a model file's categories show what the store holds."""

from support.helpers import run, synthetic

import ngstore
from ngstore import Document, Store


def test_the_tables_of_duplicates_and_of_the_inbox_name_their_documents():
    documents = synthetic(30)
    with Store() as store:
        store.train([*documents, Document(documents[0].text, documents[0].labels, "the-copy")])
        store.add_to_inbox([Document("a rocket in orbit", id="still-waiting")])
    assert {"d0", "the-copy"} <= set(run("duplicates").out.split())
    assert {"still-waiting", "space"} <= set(run("inbox", "list").out.split())


def test_a_model_file_lists_its_stores_categories(tmp_path):
    with Store() as store:
        store.train(synthetic(31))
        store.export_model(tmp_path / "model")
        assert ngstore.load(tmp_path / "model").categories() == store.categories()
