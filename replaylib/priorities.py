"""The maths of prioritized replay: how often to draw each transition, and what that costs."""

import numpy as np
from numpy.typing import ArrayLike

from replaylib import require
from replaylib.require import Floats, Ints


def proportional_probabilities(errors: ArrayLike, alpha: float, eps: float) -> Floats:
    r"""The chance of drawing each transition, from the size of its error.

    .. math:: p_i = |\delta_i| + \varepsilon, \qquad P(i) = \frac{p_i^\alpha}{\sum_k p_k^\alpha}

    Args:
        errors: signed TD errors, shape (N,).
        alpha: 0 is uniform, whatever the priorities; 1 is proportional; more is greedier.
        eps: added to each error's size, so that an error of 0 can still be drawn.

    Returns:
        Probabilities, shape (N,).
    """
    errors = require.finite("errors", errors)
    eps = require.number("eps", eps, 0)
    return _probabilities(priority_powers(errors, 1.0, eps), alpha)


def priority_powers(errors: Floats, alpha: float, eps: float) -> Floats:
    """Each priority to the power alpha: what a buffer's chances are proportional to."""
    return (np.abs(errors) + eps) ** alpha


def largest_of(powers: Floats, so_far: float) -> float:
    """The largest power yet, which is what a new transition gets."""
    return max(so_far, float(powers.max())) if len(powers) else so_far


def handles_and_errors(
    indices: ArrayLike, errors: ArrayLike, alpha: float, limit: float
) -> tuple[Ints, Floats]:
    """The arguments of ``update_priorities``, checked. No error's power may be above ``limit``."""
    handles = require.integers("indices", indices)
    return handles, require.finite("errors", errors, handles.shape, limit ** (1 / max(1, alpha)))


def rank_probabilities(errors: ArrayLike, alpha: float) -> Floats:
    r"""The chance of drawing each transition, from its place when errors are sorted by size.

    .. math:: p_i = \frac{1}{\text{rank}(i)}, \qquad P(i) = \frac{p_i^\alpha}{\sum_k p_k^\alpha}

    Args:
        errors: signed TD errors, shape (N,). The largest in size has rank 1, and the earlier of
            two equals ranks first.
        alpha: 0 is uniform; more is greedier.

    Returns:
        Probabilities in the order of ``errors``, shape (N,).
    """
    errors = require.finite("errors", errors)

    largest_first = np.argsort(-np.abs(errors), kind="stable")
    ranks = np.empty(len(errors))
    ranks[largest_first] = np.arange(1, len(errors) + 1)
    return _probabilities(1 / ranks, alpha)


def loss_adjusted_probabilities(errors: ArrayLike, alpha: float, kappa: float = 1.0) -> Floats:
    r"""The chances that go with the Huber loss: even where it is a parabola, and rising beyond.

    .. math:: p_i = \max(|\delta_i|, \kappa), \qquad P(i) = \frac{p_i^\alpha}{\sum_k p_k^\alpha}

    Args:
        errors: signed TD errors, shape (N,).
        alpha: 0 is uniform; more is greedier.
        kappa: the threshold of :func:`huber_loss`, above 0.

    Returns:
        Probabilities, shape (N,).
    """
    errors = require.finite("errors", errors)
    kappa = require.positive("kappa", kappa)
    return _probabilities(np.maximum(np.abs(errors), kappa), alpha)


def _probabilities(priorities: Floats, alpha: float) -> Floats:
    alpha = require.number("alpha", alpha, 0)
    largest = require.not_empty("errors", priorities).max()
    if largest == 0 and alpha > 0:
        raise ValueError("errors and eps are all zero, so every priority is zero: raise eps")
    # A common factor cancels. Taking this one out keeps a large alpha from overflowing.
    powers: Floats = (priorities / (largest or 1.0)) ** alpha
    return powers / float(powers.sum())


def stratified_targets(total: float, offsets: Floats) -> Floats:
    """One point in each equal share of the line up to ``total``, from ``offsets`` in [0, 1)."""
    targets = (np.arange(len(offsets)) + offsets) * (total / len(offsets))
    return np.minimum(targets, np.nextafter(total, 0))  # Rounding could reach the total itself.


def importance_weights(probabilities: ArrayLike, beta: float, normalize: bool = True) -> Floats:
    r"""The weights that undo the bias of drawing some transitions more often than others.

    .. math:: w_i = \bigl(N \, P(i)\bigr)^{-\beta}

    Args:
        probabilities: the chance of drawing each stored transition, shape (N,).
        beta: 0 corrects nothing, and 1 corrects in full.
        normalize: divide by the largest weight, so that updates can only shrink.

    Returns:
        Weights, shape (N,). A transition that is never drawn has weight 0.
    """
    probabilities = require.probabilities("probabilities", probabilities)
    beta = require.number("beta", beta, 0)

    drawn = probabilities > 0
    # Weight 1 goes to the rarest transition if normalized, and otherwise to one with P = 1 / N.
    unit = probabilities[drawn].min() if normalize else 1 / len(probabilities)
    weights = np.zeros(len(probabilities))
    weights[drawn] = relative_weights(probabilities[drawn], unit, beta)
    return weights


def relative_weights(chances: Floats, unit: float, beta: float) -> Floats:
    """Importance weights, on the scale where the chance ``unit`` has weight 1.

    Only the ratio matters, so a buffer can pass its tree's leaves without normalizing them.
    """
    return (unit / chances) ** beta


def expected_update(errors: ArrayLike, probabilities: ArrayLike, weights: ArrayLike) -> float:
    r"""The average weighted error of one draw: the direction that learning takes in the long run.

    .. math:: \sum_i P(i) \, w_i \, \delta_i

    Args:
        errors: signed TD errors, shape (N,).
        probabilities: the chance of drawing each, shape (N,).
        weights: the weight of each, shape (N,).
    """
    errors = require.finite("errors", errors)
    probabilities = require.probabilities("probabilities", probabilities, errors.shape)
    weights = require.non_negative("weights", weights, errors.shape)
    return float(np.sum(probabilities * weights * errors))


def annealed_beta(step: int, total_steps: int, start: float) -> float:
    r"""Beta on a straight line from ``start`` at step 0 to 1 at ``total_steps``, and 1 after that.

    .. math:: \beta = \beta_0 + (1 - \beta_0) \min\left(1, \frac{t}{T}\right)

    Args:
        step: the number of steps so far.
        total_steps: the step at which beta reaches 1.
        start: beta at step 0, from 0 to 1.
    """
    step = require.whole("step", step, 0)
    total_steps = require.whole("total_steps", total_steps, 1)
    start = require.number("start", start, 0, 1)
    return start + (1 - start) * min(1, step / total_steps)
