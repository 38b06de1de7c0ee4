"""Learning how to add up several opinions of each category, from documents that they have not seen.

It is a softmax regression with one weight for each opinion and one bias for each category.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Bools, Example, Floats, Ints
from ngstore.classifiers.left_out import own_documents

#: With fewer documents than this to learn from, nothing is learnt.
FEWEST = 30
#: Each document's label is set against at most this many categories. The others hardly count in a softmax.
CANDIDATES = 24
BIAS_PENALTY = 3.0


class Mix(NamedTuple):
    weights: Floats
    biases: Floats
    #: The documents' scores, each as if the mix had been learnt without it.
    scores: Floats


def learn(
    features: Any, base: Floats, examples: Sequence[Example], penalties: Floats, scaled: Bools
) -> Mix | None:
    """`features` is by document, category and opinion. `base` picks the candidates: -inf is never one.

    Each weight w costs its penalty times w²/2. If it is `scaled`, w is per standard deviation.
    """
    order, present, right = _candidates(base, examples)
    used = np.flatnonzero(right.any(axis=1) & (present & ~right).any(axis=1))
    if len(used) < FEWEST:
        return None
    order, present, right = order[used], present[used], right[used]
    targets, chance = (mask / mask.sum(axis=1, keepdims=True) for mask in (right, present))
    # If `base` is no better than chance, all there is to learn is the gap that a held-out document leaves.
    ranked = np.where(present, base[used[:, None], order], 0)
    if (ranked * (targets - chance)).sum() <= 1e-9:
        return None

    design = features[used[:, None], order].astype(np.float64)
    design -= (design * present[:, :, None]).sum(axis=1, keepdims=True) / present.sum(axis=1)[:, None, None]
    spread = np.sqrt((design[present] ** 2).mean(axis=0))
    scales = np.where(spread < 1e-6, 0, np.where(scaled, 1 / np.maximum(spread, 1e-6), 1))
    # A category with no document here gets no bias, which could only be held against it.
    biased = np.unique(order[right])
    slots = np.full(base.shape[1], len(biased))
    slots[biased] = np.arange(len(biased))
    ridge = np.append(penalties, np.full(len(biased), BIAS_PENALTY))
    solution, without_each = _Softmax(design * scales, slots[order], present, targets, ridge).solve()

    def unpacked(parameters: Floats) -> tuple[Floats, Floats]:
        weights, biases = np.split(parameters, [len(scales)], axis=-1)
        biases = np.concatenate([biases, np.zeros((*biases.shape[:-1], 1))], axis=-1)[..., slots]
        return _rounded(weights * scales), _rounded(biases)

    each = np.tile(solution, (len(base), 1))
    each[used] = without_each
    weights, biases = unpacked(each)
    return Mix(*unpacked(solution), np.einsum("dko,do->dk", features, weights) + biases)


def _candidates(base: Floats, examples: Sequence[Example]) -> tuple[Ints, Bools, Bools]:
    """Each document's best categories, which of them take part, and which of those are its own."""
    truth = own_documents([example.labels for example in examples], base.shape[1]) > 0
    order = np.argsort(-base, axis=1, kind="stable")
    ranked = np.take_along_axis(base, order, 1)
    # A tie for the last place is left out whole, so that the order of the categories decides nothing.
    cut = ranked[:, CANDIDATES : CANDIDATES + 1] if base.shape[1] > CANDIDATES else -np.inf
    order, present = order[:, :CANDIDATES], ranked[:, :CANDIDATES] > cut
    return order, present, np.take_along_axis(truth, order, 1) & present


def _rounded(values: Floats) -> Floats:
    """The last digits depend on the order in which the categories were summed, and so on their names."""
    return values.astype(np.float32).astype(np.float64).round(9)


class _Softmax(NamedTuple):
    """All but `ridge` are by document and candidate. The parameters are the weights, then the biases."""

    design: Floats
    #: Which bias each candidate has. One past the last is for none.
    slots: Ints
    present: Bools
    targets: Floats
    ridge: Floats

    def solve(self) -> tuple[Floats, Floats]:
        """By Newton's method. One more step, for each document, takes that document out again."""
        parameters = np.zeros(len(self.ridge))
        for _ in range(50):
            gradients, hessian = self._derivatives(parameters)
            step = np.linalg.solve(hessian, gradients.sum(axis=0) + self.ridge * parameters)
            loss = self._loss(parameters)
            while self._loss(parameters - step) > loss + 1e-9:
                step /= 2
            parameters = parameters - step
            if np.abs(step).max() < 1e-7:
                break
        return parameters, parameters + np.linalg.solve(hessian, gradients.T).T

    def _log_probabilities(self, parameters: Floats) -> Floats:
        weights, biases = np.split(parameters, [self.design.shape[2]])
        logits = np.where(self.present, self.design @ weights + np.append(biases, 0)[self.slots], -1e6)
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))

    def _loss(self, parameters: Floats) -> float:
        return float(
            self.ridge @ parameters**2 / 2 - (self.targets * self._log_probabilities(parameters)).sum()
        )

    def _derivatives(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Each document's gradient, and the Hessian of the whole loss."""
        probabilities, opinions = np.exp(self._log_probabilities(parameters)), self.design.shape[2]
        biases = len(self.ridge) - opinions

        def expected(weights: Floats) -> Floats:
            by_bias = np.zeros((len(weights), biases + 1))
            np.put_along_axis(by_bias, self.slots, weights, 1)
            return np.hstack([(weights[:, None] @ self.design)[:, 0], by_bias[:, :-1]])

        means, flat = expected(probabilities), self.design.reshape(-1, opinions)
        weighted = flat.T * probabilities.ravel()
        crossed = np.array([np.bincount(self.slots.ravel(), row, biases + 1)[:-1] for row in weighted])
        squares = np.block(
            [[weighted @ flat, crossed], [crossed.T, np.diag(means[:, opinions:].sum(axis=0))]]
        )
        return means - expected(self.targets), squares - means.T @ means + np.diag(self.ridge)
