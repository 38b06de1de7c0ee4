"""The suggestions on the Label screen's cards."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from support.helpers import synthetic

from ngstore import Document, Store
from ngstore.prediction.predictor import Predictor
from ngstore.web.cards import cards_for


def test_a_card_waits_for_the_model_that_has_another_worker_s_label(store, db, monkeypatch):
    store.train(synthetic(9), model="weighted")
    store.load_model()
    with Store(db) as other:
        other.train([Document("violin cello", ("music",))])
    fit, load, is_fitting, go_on = Predictor.fit, store.load_model, Event(), Event()

    def paused_fit(*arguments):
        is_fitting.set()
        assert go_on.wait(60)
        return fit(*arguments)

    def load_after_the_pause():
        go_on.set()
        load()

    monkeypatch.setattr(Predictor, "fit", paused_fit)
    monkeypatch.setattr(store, "load_model", load_after_the_pause)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(load)
        assert is_fitting.wait(60)
        assert store.classify("violin").revision == 1
        [card] = cards_for(store, [Document("violin")], store.status())
        go_on.set()
    assert card.given == ["music"]
