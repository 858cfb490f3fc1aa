"""What sampling returns. Observations, actions and extras come in plain dicts and tuples."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaylib.require import Flags, Ints


class Transitions(NamedTuple):
    """B windows of m steps each. The learner's target is ``reward + discount * value(next_obs)``.

    Attributes:
        obs: what the agent saw before the window's first step.
        action: what it did there.
        reward: the discounted sum of the window's rewards.
        next_obs: what it saw after the window's last step.
        discount: gamma ** m, or 0 if the window ends by termination.
        extras: the first step's extras, by name.
        indices: a handle to each first step, for ``update_priorities``.
        weights: importance weights. All 1 from a uniform buffer.
    """

    obs: Any
    action: Any
    reward: NDArray[np.float32]
    next_obs: Any
    discount: NDArray[np.float32]
    extras: dict[str, Any]
    indices: Ints
    weights: NDArray[np.float32]


class Sequences(NamedTuple):
    """B runs of T steps, each within one episode. A short run is padded at its end.

    Attributes:
        obs: shape (B, T + 1, ...): before each step, and after the last. Padding repeats the last.
        action: shape (B, T, ...). Padding repeats the last.
        reward: shape (B, T). Padding is 0.
        terminated: shape (B, T). Padding is false.
        mask: shape (B, T). True on steps, and false on padding.
        extras: by name, each of shape (B, T, ...). Padding repeats the last.
        indices: a handle to each first step, for ``update_priorities``, shape (B,).
        weights: importance weights, shape (B,). All 1 from a uniform buffer.
    """

    obs: Any
    action: Any
    reward: NDArray[np.float32]
    terminated: Flags
    mask: Flags
    extras: dict[str, Any]
    indices: Ints
    weights: NDArray[np.float32]
