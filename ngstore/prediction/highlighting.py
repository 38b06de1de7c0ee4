"""Turning the weights of a text's n-grams into weights for its words, by which they are highlighted."""

import re
from collections.abc import Mapping
from itertools import compress

import numpy as np

from ngstore.api import Bools, Floats, Scheme, Texts, passages
from ngstore.core.unicode import UNSPACED
from ngstore.results import Span

# A Han or kana character, a run of other letters, or any other mark; each with the space after it.
_PIECE = re.compile(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)\s*")


def spans(
    texts: Texts, weights: Mapping[Scheme, Floats], quoted: Mapping[Scheme, Floats] | None
) -> list[Span]:
    """Split the one text of `texts` into pieces, and divide each n-gram's weight among those it overlaps.

    `quoted` is the share of each weight that belongs to the quoted passages, or None to ignore passages.
    """
    pieces = _PIECE.findall(texts[0])
    is_quoted = np.zeros(len(pieces), bool) if quoted is None else _are_quoted(texts[0], pieces)
    by_piece = np.zeros(len(pieces))
    unplaced = dict(weights)
    if quoted is not None and is_quoted.any():
        own = {scheme: values - quoted.get(scheme, 0) for scheme, values in weights.items()}
        for chosen, shares in ((~is_quoted, own), (is_quoted, quoted)):
            part_pieces = list(compress(pieces, chosen))
            part = Texts(["".join(part_pieces)])
            for scheme, values in shares.items():
                rows = part.count(scheme).ngrams.find(texts.count(scheme).ngrams)
                in_part = np.zeros(len(part.count(scheme).ngrams))
                in_part[rows[rows >= 0]] = values[rows >= 0]
                by_piece[chosen] += _spread(part, scheme, in_part, part_pieces)
                unplaced[scheme] = unplaced[scheme] - np.where(rows >= 0, values, 0)
    # In a text with quoted passages, only the n-grams that cross from one passage to the next are left.
    for scheme, values in unplaced.items():
        by_piece += _spread(texts, scheme, values, pieces)
    return list(map(Span, pieces, by_piece.tolist(), is_quoted.tolist()))


def _are_quoted(text: str, pieces: list[str]) -> Bools:
    """Tell for each piece of a text whether it is outside the writer's own words."""
    found = passages(text)
    passage_ends = np.cumsum([len(passage.text) for passage in found])
    # The white space after a word can be in the next passage.
    word_ends = np.cumsum(list(map(len, pieces))) - [len(piece) - len(piece.rstrip()) for piece in pieces]
    return np.array([not found[number].is_own for number in passage_ends.searchsorted(word_ends)], bool)


def _spread(texts: Texts, scheme: Scheme, weights: Floats, pieces: list[str]) -> Floats:
    """Divide the weight of each n-gram of one text among its occurrences, and return each piece's share."""
    seen = texts.count(scheme)
    if not len(seen.ngrams):
        return np.zeros(len(pieces))
    return _by_piece((weights / seen.values)[texts.occurrences(scheme)], scheme, pieces)


def _by_piece(by_position: Floats, scheme: Scheme, pieces: list[str]) -> Floats:
    """Turn a weight for each n-gram position into a weight for each piece of the text.

    Each n-gram's weight is spread over its tokens, and each piece gets as many tokens as it makes on its own.
    A unit does not say where its tokens came from, so this is a close fit and not an exact one.
    """
    by_token = np.convolve(by_position, np.full(scheme.n, 1 / scheme.n))
    lengths = [
        len(tokens.strip()) + piece[-1].isspace() if isinstance(tokens, str) else len(tokens)
        for piece, tokens in zip(pieces, scheme.unit.tokenize(pieces), strict=True)
    ]
    edges = np.cumsum([0, *lengths]) / max(sum(lengths), 1) * (len(by_token) - 2 * scheme.boundaries)
    edges += scheme.boundaries
    edges[0], edges[-1] = 0, len(by_token)
    return np.asarray(
        np.diff(np.interp(edges, np.arange(len(by_token) + 1), np.append(0, by_token.cumsum())))
    )
