"""Any sentence-transformers model as an encoder."""

import os
from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from ngstore.api import Vectors, encoder
from ngstore_embeddings import sources

#: It knows over 50 languages, and is small enough to be quick on a processor.
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
#: A text is cut to this many characters for each token that will be read, to spare the tokeniser the rest.
_CHARACTERS_PER_TOKEN = 20

# A fast tokeniser changes its own settings on each call.
_one_at_a_time = Lock()


def _fetch(model: str, revision: str | None, windows: int) -> dict[str, str]:
    if windows < 1:
        raise ValueError("windows must be at least 1")
    return sources.pinned(model, revision)


@encoder(version="1", fetch=_fetch)
def sentence_transformers(
    texts: Sequence[str], *, model: str = DEFAULT_MODEL, revision: str | None = None, windows: int = 4
) -> Vectors:
    """A pretrained sentence encoder, by its name on the Hugging Face Hub or from a folder."""
    with _one_at_a_time:
        loaded = _loaded(model, revision)
        pieces = [_pieces(loaded, text, windows) for text in texts]
        flat = [piece for own in pieces for piece in own]
        vectors = loaded.encode(
            [text for text, _ in flat], normalize_embeddings=True, show_progress_bar=False
        )
    weighted = vectors * np.array([[tokens] for _, tokens in flat], np.float32)
    summed = np.add.reduceat(weighted, np.cumsum([0, *map(len, pieces[:-1])]))
    return np.asarray(summed / np.maximum(np.linalg.norm(summed, axis=1, keepdims=True), 1e-12), np.float32)


def _pieces(model: Any, text: str, windows: int) -> list[tuple[str, int]]:
    """The first `windows` stretches of a text that each fit the model, with their numbers of tokens."""
    size = model.max_seq_length - 2  # the model adds a token at each end
    if windows == 1 or len(text.encode()) < size / 2 or not getattr(model.tokenizer, "is_fast", False):
        return [(text, 1)]
    text = text[: _CHARACTERS_PER_TOKEN * size * windows]
    found = model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    offsets = found["offset_mapping"][: size * windows]
    if len(offsets) <= size:
        return [(text, 1)]
    stretches = (offsets[first : first + size] for first in range(0, len(offsets), size))
    return [(text[tokens[0][0] : tokens[-1][1]], len(tokens)) for tokens in stretches]


@cache
def _loaded(model: str, revision: str | None) -> Any:
    folder = sources.folder_of(model, revision)
    # Imported only now, since it takes seconds and most commands encode nothing.
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    if hasattr(os, "register_at_fork"):
        # A forked worker would wait for ever for the threads that its parent had.
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
    try:
        return SentenceTransformer(
            str(folder),
            device="cpu",
            local_files_only=True,
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},
        )
    except ValueError as error:
        if "trust_remote_code" in str(error):
            raise ValueError(f"{model} needs third-party code, which is never run: choose another") from None
        raise
