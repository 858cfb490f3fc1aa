"""Choosing steps, uniformly or by priority."""

import numpy as np
from numpy.typing import ArrayLike

from replaylib import require
from replaylib.compiling import compiled
from replaylib.priorities import (
    handles_and_errors,
    largest_of,
    priority_powers,
    relative_weights,
    stratified_targets,
)
from replaylib.require import Floats, Ints
from replaylib.sum_tree import SumTree
from replaylib.trajectory.tapes import Tapes


def handles_along(fractions: Floats, written: Ints, length: int) -> Ints:
    """The step at each fraction of the way along all the rings, each from its oldest step on."""
    ends = np.minimum(written, length).cumsum()
    places = (fractions * ends[-1]).astype(np.int64)
    all_full = ends[-1] == len(written) * length
    envs = places // length if all_full else np.searchsorted(ends, places, "right")
    handles: Ints = (places + (written - ends)[envs]) * len(written) + envs
    return handles


class Priorities:
    """The formulas of ``PrioritizedReplayBuffer``, for rings that each have their own cursor."""

    def __init__(self, tapes: Tapes, alpha: float, eps: float) -> None:
        self._tapes, self._alpha, self._eps = tapes, alpha, eps
        # A step's leaf is its handle modulo their number, so a new step evicts its ring's oldest.
        self._leaves = tapes.num_envs * tapes.length
        self.tree, self.largest_power = SumTree(self._leaves), 1.0

    def add(self, handles: Ints) -> None:
        """Give new steps the largest priority so far."""
        self.tree.set(handles % self._leaves, np.full(len(handles), self.largest_power))

    def sample(self, count: int, beta: float, rng: "np.random.Generator") -> tuple[Ints, Floats]:
        """A step from each of ``count`` equal shares of the total, and their weights."""
        tree, tapes, total = self.tree, self._tapes, require.some_priority(self.tree.total())
        leaves = tree.find(compiled(stratified_targets)(total, rng.random(count)))
        weights = relative_weights(tree.values()[leaves], tree.smallest(), beta)
        return compiled(handles_of)(leaves, tapes.written, tapes.length), weights

    def update(self, indices: ArrayLike, errors: ArrayLike) -> None:
        """Set the priorities of those steps that are still here."""
        tree, tapes = self.tree, self._tapes
        handles, errors = handles_and_errors(indices, errors, self._alpha, tree.limit)
        leaves, errors = compiled(live_leaves)(handles, errors, tapes.written, tapes.length)
        powers = priority_powers(errors, self._alpha, self._eps)
        tree.set(leaves, powers)
        self.largest_power = compiled(largest_of)(powers, self.largest_power)


def handles_of(leaves: Ints, written: Ints, length: int) -> Ints:
    """The step that each leaf now belongs to."""
    num_envs, handles = len(written), np.empty_like(leaves)
    for i, leaf in enumerate(leaves):
        newest = (written[leaf % num_envs] - 1) * num_envs + leaf % num_envs
        handles[i] = newest - (newest - leaf) % (num_envs * length)
    return handles


def live_leaves(handles: Ints, errors: Floats, written: Ints, length: int) -> tuple[Ints, Floats]:
    """The leaves and errors of those steps that have not been evicted."""
    live = np.empty(len(handles), np.bool_)
    for i, handle in enumerate(handles):
        step, env = divmod(handle, len(written))
        if not 0 <= step < written[env]:
            raise ValueError("indices must be handles that this buffer gave out")
        live[i] = step >= written[env] - length
    return handles[live] % (len(written) * length), errors[live]
