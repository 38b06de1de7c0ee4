"""scikit-learn's LinearSVC on sublinear TF-IDF. `train` takes `--features word` or `word+char`."""

import argparse
import pickle
from functools import partial
from pathlib import Path

from command_line import Corpus, Predictor, run
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

tfidf = partial(TfidfVectorizer, sublinear_tf=True)

FEATURES = {
    "word": tfidf(),
    "word+char": make_union(tfidf(ngram_range=(1, 2)), tfidf(analyzer="char_wb", ngram_range=(2, 5))),
}


def train(corpus: Corpus, path: Path, features: str) -> None:
    svm = LinearSVC(random_state=0)
    if corpus.is_multi_label:
        binarizer = MultiLabelBinarizer()
        svm, targets = OneVsRestClassifier(svm), binarizer.fit_transform(corpus.labels)
    else:
        binarizer, targets = None, [label for (label,) in corpus.labels]
    pipeline = make_pipeline(FEATURES[features], svm).fit(corpus.texts, targets)
    with path.open("wb") as file:
        pickle.dump((pipeline, binarizer), file, pickle.HIGHEST_PROTOCOL)


def load(path: Path) -> Predictor:
    with path.open("rb") as file:
        pipeline, binarizer = pickle.load(file)

    def predict(texts: list[str]) -> list[list[str]]:
        if binarizer is None:
            return [[label] for label in pipeline.predict(texts).tolist()]
        return [list(labels) for labels in binarizer.inverse_transform(pipeline.predict(texts))]

    return predict


if __name__ == "__main__":
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--features", choices=FEATURES, default="word+char")
    options, argv = parser.parse_known_args()
    run(partial(train, features=options.features), load, argv=argv)
