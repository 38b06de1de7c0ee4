"""An encoder that runs any sentence-transformers model."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ngstore.api import Vectors, encoder
from ngstore_embeddings import sources

#: This model knows over 50 languages, and is small enough to be quick on a processor.
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
#: A text is cut to this many characters for each token that will be read, to spare the tokeniser the rest.
_CHARACTERS_PER_TOKEN = 20
#: These models were trained with a prompt, which only their model cards give.
_E5_MODELS = re.compile(r"(?:multilingual-)?e5-(?:small|base|large)(?:-v2|-unsupervised)?")
_E5_PROMPT = "query:"

# A fast tokeniser changes its own settings on each call.
_model_lock = Lock()


def _fetch(model: str, revision: str | None, windows: int, prompt: str | None) -> dict[str, str]:
    """Download the model if necessary, and return the options that pin its revision and its prompt."""
    if windows < 1:
        raise ValueError("windows must be at least 1")
    pinned = sources.pinned(model, revision)
    # The prompt is pinned too, so that a stored model goes on encoding texts as it encoded its documents.
    if prompt == "auto" and _E5_MODELS.fullmatch(Path(model).name):
        pinned["prompt"] = _E5_PROMPT
    return pinned


@encoder(version="1", fetch=_fetch)
def sentence_transformers(
    texts: Sequence[str],
    *,
    model: str = DEFAULT_MODEL,
    revision: str | None = None,
    windows: int = 4,
    prompt: str | None = "auto",
) -> Vectors:
    """Encode texts with a pretrained model, named on the Hugging Face Hub or given as a folder.

    A long text's vector is the mean of its first `windows` windows, weighted by their numbers of tokens.
    """
    with _model_lock:
        loaded = _load_model(model, revision)
        prefix = _prefix(prompt)
        # The model adds a token at each end, and the prompt takes room in every window.
        size = loaded.max_seq_length - 2
        if prefix:
            size = max(size - len(loaded.tokenizer.tokenize(prefix)), 1)
        pieces = [_split_into_windows(loaded, text, windows, size) for text in texts]
        flat = [piece for own in pieces for piece in own]
        vectors = loaded.encode(
            [text for text, _ in flat], prompt=prefix, normalize_embeddings=True, show_progress_bar=False
        )
    weighted = vectors * np.array([[tokens] for _, tokens in flat], np.float32)
    summed = np.add.reduceat(weighted, np.cumsum([0, *map(len, pieces[:-1])]))
    return np.asarray(summed / np.maximum(np.linalg.norm(summed, axis=1, keepdims=True), 1e-12), np.float32)


def _prefix(prompt: str | None) -> str | None:
    """Return what to put before each text. None leaves that to the model's own settings."""
    if prompt == "auto":
        return None
    return f"{prompt} " if prompt else ""


def _split_into_windows(model: Any, text: str, windows: int, size: int) -> list[tuple[str, int]]:
    """Return the first `windows` stretches of `size` tokens in a text, with their numbers of tokens."""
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
def _load_model(model: str, revision: str | None) -> Any:
    """Load a model from local files, once for each process. Code that comes with a model is never run."""
    folder = sources.folder_of(model, revision)
    # The imports are deferred, because they take seconds and most commands encode nothing.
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
