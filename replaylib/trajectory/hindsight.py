"""Windows replayed towards a goal that their episode went on to achieve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replaylib import require
from replaylib.compiling import compiled
from replaylib.goals import GoalRule, judge_afresh
from replaylib.require import Floats, Ints
from replaylib.trajectory.nests import cast_to
from replaylib.trajectory.storage import Storage
from replaylib.trajectory.tapes import LARGEST_REWARD, Steps


@dataclass(frozen=True)
class Hindsight:
    """How to relabel goals when sampling, by the *future* strategy. Storage is never rewritten.

    Args:
        reward: ``reward(achieved, goal)`` takes a row of each for many steps, and returns their
            rewards. It gives all the rewards of a relabelled window.
        k: relabelled draws for each one that keeps its goal, on average.
        achieved: the key of the observation that holds the goal achieved.
        desired: the key that holds the goal pursued.
        terminated: ``terminated(achieved, goal)`` says which relabelled steps end their episode.
            Without it, they keep their stored flags.
    """

    reward: GoalRule
    k: float = 4
    achieved: str = "achieved_goal"
    desired: str = "desired_goal"
    terminated: GoalRule | None = None

    def __post_init__(self) -> None:
        require.number("k", self.k, 0)
        for name, rule in ("reward", self.reward), ("terminated", self.terminated or self.reward):
            if not callable(rule):
                raise ValueError(f"{name} must be a function of (achieved, goal), not {rule!r}")


def relabel(
    hindsight: Hindsight, storage: Storage, steps: Steps, rows: Ints, left: Ints, draws: Floats
) -> tuple[Ints, NDArray[Any]]:
    """Give most windows new goals, and overwrite the rewards and flags in their ``steps``.

    ``steps``, shape (B, n), is a copy of what is in ``rows``, shape (n, B). Returns which windows
    were chosen, and their goals.
    """
    (achieved, desired), k = _goals(hindsight, storage), hindsight.k
    chosen, own, later = compiled(later_goals)(rows, left, storage.tapes.size, draws, k / (k + 1))
    if not len(chosen):
        return chosen, desired[:0]
    rules = hindsight.reward, hindsight.terminated
    goals, rewards, ends = judge_afresh(achieved, own, later, *rules, LARGEST_REWARD)
    steps["reward"][chosen] = rewards.reshape(len(chosen), -1)
    if hindsight.terminated:
        steps["terminated"][chosen] = ends.reshape(len(chosen), -1)
    goals = goals[:: len(rows)]
    return chosen, cast_to(hindsight.desired, goals, goals.shape, desired.dtype)


def later_goals(
    rows: Ints, left: Ints, size: int, draws: Floats, share: float
) -> tuple[Ints, Ints, Ints]:
    """Choose a ``share`` of the windows, and for each a step from the rest of its episode.

    Returns which windows, all their rows, and beside each row that of the later step.
    """
    chance, how_far = draws[0], draws[1]
    chosen = np.flatnonzero(chance < share)
    steps, goals = np.empty((2, len(chosen), len(rows)), np.int64)
    for j, i in enumerate(chosen):
        ahead = int(how_far[i] * left[i])
        goal = rows[0, i] + ahead - size * (rows[0, i] % size + ahead >= size)
        for k in range(len(rows)):
            steps[j, k], goals[j, k] = rows[k, i], goal
    return chosen, steps.ravel(), goals.ravel()


def _goals(hindsight: Hindsight, storage: Storage) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rings of achieved and desired goals, if the observations suit ``hindsight``."""
    if not isinstance(hindsight, Hindsight):
        raise ValueError(f"hindsight must be a Hindsight(reward), not {hindsight!r}")
    goals = []
    for key in hindsight.achieved, hindsight.desired:
        if (path := f"[{key!r}]") not in storage.obs.paths:
            raise ValueError(f"hindsight needs obs to be a dict with an array under {key!r}")
        goals.append(storage.frames[storage.obs.paths.index(path)])
        if goals[-1].depth > 1:
            raise ValueError(f"hindsight cannot relabel {key!r}, a stack: give frame_stack by key")
    achieved, desired = goals
    if achieved.shape != desired.shape:
        raise ValueError(f"goals must have one shape, not {achieved.shape} and {desired.shape}")
    return achieved.ring, desired.ring
