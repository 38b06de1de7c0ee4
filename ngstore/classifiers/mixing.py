"""Learning how to combine several scores for each category, from held-out documents.

The model is a softmax regression with one weight for each feature and one bias for each category.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Bools, Example, Floats, Ints
from ngstore.classifiers.votes import own_documents
from ngstore.kernels import softmax

#: Nothing is fitted on fewer usable documents than this.
MIN_DOCUMENTS = 30
#: Only this many top categories compete for each document. The others hardly affect a softmax.
CANDIDATES = 24
BIAS_PENALTY = 3.0
#: Over time, categories come and go, so a bias that suited the sample is soon out of date.
DATED_BIAS_PENALTY = 300.0
#: The derivatives are taken for this many documents at a time, whose design then stays in the CPU's cache.
_DOCUMENTS_AT_A_TIME = 32


class Mix(NamedTuple):
    """A fitted combination: a weight for each feature and a bias for each category."""

    weights: Floats
    biases: Floats
    #: Each document's scores, as if the mix had been fitted without that document.
    scores: Floats
    #: The log loss of those scores.
    loss: float


def learn(
    features: Any,
    base: Floats,
    examples: Sequence[Example],
    penalties: Floats,
    scaled: Bools,
    *,
    is_dated: bool = False,
) -> Mix | None:
    """Fit the weights and biases, or return None if the examples are too few or too uninformative.

    Args:
        features: Held-out feature values, indexed by document, category and feature.
        base: Scores that choose each document's candidate categories. A score of -inf is never chosen.
        examples: The documents, which supply the true labels.
        penalties: The L2 penalty of each feature. A weight w adds its penalty times w²/2 to the loss. A
            feature with an infinite penalty gets the weight 0.
        scaled: Which features are standardised before their penalty applies.
        is_dated: Whether each document was scored from earlier ones only, and not by leaving it out.
    """
    order, present, is_true = _candidates(base, examples)
    used = np.flatnonzero(is_true.any(axis=1) & (present & ~is_true).any(axis=1))
    if len(used) < MIN_DOCUMENTS:
        return None
    order, present, is_true = order[used], present[used], is_true[used]
    targets, chance = (mask / mask.sum(axis=1, keepdims=True) for mask in (is_true, present))
    # If `base` is no better than chance, the fit could only learn the label leak of leave-one-out.
    ranked = np.where(present, base[used[:, None], order], 0)
    if not is_dated and (ranked * (targets - chance)).sum() <= 1e-9:
        return None

    free = np.flatnonzero(penalties < np.inf)
    design = softmax.centred_design(np.ascontiguousarray(features), used, order, chance, free)
    deviations = np.sqrt(np.einsum("dkf,dkf->f", design, design) / present.sum())
    scales = np.where(deviations < 1e-6, 0, np.where(scaled[free], 1 / np.maximum(deviations, 1e-6), 1))
    # A category with no document in the sample gets no bias, because its bias could only be negative.
    biased = np.unique(order[is_true])
    slots = np.full(base.shape[1], len(biased))
    slots[biased] = np.arange(len(biased))
    ridge = np.append(penalties[free], np.full(len(biased), DATED_BIAS_PENALTY if is_dated else BIAS_PENALTY))
    design *= scales
    solution, left_out = _Softmax(design, slots[order], present, targets, ridge).solve()

    def weights_and_biases(parameters: Floats) -> tuple[Floats, Floats]:
        """Convert the solver's parameters to weights for unscaled features, and a bias per category."""
        weights, biases = np.split(parameters, [len(scales)], axis=-1)
        biases = np.concatenate([biases, np.zeros((*biases.shape[:-1], 1))], axis=-1)[..., slots]
        all_weights = np.zeros((*weights.shape[:-1], len(penalties)))
        all_weights[..., free] = weights * scales
        return _rounded(all_weights), _rounded(biases)

    per_document = np.tile(solution, (len(base), 1))
    per_document[used] = left_out
    weights, biases = weights_and_biases(per_document)
    scores = np.einsum("dko,do->dk", features, weights) + biases
    return Mix(
        *weights_and_biases(solution), scores, log_loss(np.where(base > -np.inf, scores, base), examples)
    )


def log_loss(scores: Floats, examples: Sequence[Example]) -> float:
    """Return the sum of minus the log probabilities that a softmax gives to the examples' own categories.

    A category with the score -inf is not a candidate. No document adds more than ln(1000), so that a few
    wrong labels do not decide a comparison.
    """
    is_true = own_documents([example.labels for example in examples], scores.shape[1]) > 0
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True, initial=-1e9), -50))
    return float(-np.log((odds * is_true).sum(axis=1) / odds.sum(axis=1) + 1e-3).sum())


def _candidates(base: Floats, examples: Sequence[Example]) -> tuple[Ints, Bools, Bools]:
    """Return each document's top categories, a mask of the usable ones, and a mask of the true ones."""
    truth = own_documents([example.labels for example in examples], base.shape[1]) > 0
    order = np.argsort(-base, axis=1, kind="stable")
    ranked = np.take_along_axis(base, order, 1)
    # All the categories that tie at the cut-off are dropped, so that their order does not matter.
    cut = ranked[:, CANDIDATES : CANDIDATES + 1] if base.shape[1] > CANDIDATES else -np.inf
    order, present = order[:, :CANDIDATES], ranked[:, :CANDIDATES] > cut
    return order, present, np.take_along_axis(truth, order, 1) & present


def _rounded(values: Floats) -> Floats:
    """Round off the last digits, which depend on the order of the categories and so on their names."""
    return values.astype(np.float32).astype(np.float64).round(9)


class _Softmax(NamedTuple):
    """A softmax regression with an L2 penalty.

    Every array but `ridge` is indexed by document and candidate. The parameter vector holds the weights and
    then the biases, and `ridge` holds each parameter's penalty.
    """

    design: Floats
    #: The index of each candidate's bias. The index after the last bias means that it has none.
    slots: Ints
    present: Bools
    targets: Floats
    ridge: Floats

    def solve(self) -> tuple[Floats, Floats]:
        """Minimise the loss by Newton's method.

        Return the solution, and for each document an approximate solution without that document, which takes
        one more Newton step.
        """
        parameters = np.zeros(len(self.ridge))
        log_probabilities = self._log_probabilities(parameters)
        for _ in range(50):
            gradients, hessian = self._derivatives(np.exp(log_probabilities))
            step = np.linalg.solve(hessian, gradients.sum(axis=0) + self.ridge * parameters)
            loss = self._loss(parameters, log_probabilities)
            while True:
                log_probabilities = self._log_probabilities(parameters - step)
                if not self._loss(parameters - step, log_probabilities) > loss + 1e-9:
                    break
                step /= 2
            parameters = parameters - step
            if np.abs(step).max() < 1e-5:
                break
        return parameters, parameters + gradients @ np.linalg.inv(hessian)

    def _log_probabilities(self, parameters: Floats) -> Floats:
        weights, biases = np.split(parameters, [self.design.shape[2]])
        logits = (self.design.reshape(-1, len(weights)) @ weights).reshape(self.slots.shape)
        logits = np.where(self.present, logits + np.append(biases, 0)[self.slots], -1e6)
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))

    def _loss(self, parameters: Floats, log_probabilities: Floats) -> float:
        """Return the cross-entropy plus the L2 penalty."""
        return float(self.ridge @ parameters**2 / 2 - (self.targets * log_probabilities).sum())

    def _derivatives(self, probabilities: Floats) -> tuple[Floats, Floats]:
        """Return the gradient of each document's loss, and the Hessian of the whole loss with its penalty."""
        gradients, errors = np.empty((len(self.design), len(self.ridge))), probabilities - self.targets
        hessian, weights = np.diag(self.ridge), self.design.shape[2]
        for first in range(0, len(self.design), _DOCUMENTS_AT_A_TIME):
            some = slice(first, first + _DOCUMENTS_AT_A_TIME)
            design, slots = self.design[some], self.slots[some]
            softmax.write_gradients(design, slots, errors[some], gradients[some])
            weighted = softmax.add_covariances(design, slots, probabilities[some], hessian[weights:])
            hessian[:weights, :weights] += weighted.T @ weighted
        hessian[:weights, weights:] = hessian[weights:, :weights].T
        return gradients, hessian
