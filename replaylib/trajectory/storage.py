"""Everything that a buffer holds. Its first step decides the shapes, so it is made then."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from replaylib import require
from replaylib.require import Ints
from replaylib.trajectory.arrivals import Arrivals
from replaylib.trajectory.drawing import Priorities
from replaylib.trajectory.frames import Frames
from replaylib.trajectory.memory import require_room
from replaylib.trajectory.nests import Leaves, Nest, differing_rows
from replaylib.trajectory.tapes import LARGEST_REWARD, STEP, Tapes

#: The most that a step's share of a sum tree takes.
_TREE_BYTES = 64


class Storage:
    """The steps of all environments. ``settings`` are the buffer's arguments, by name."""

    def __init__(self, settings: dict[str, Any], obs: Any, action: Any, extras: Any) -> None:
        capacity, rows, alpha = settings["capacity"], settings["num_envs"], settings["alpha"]
        self.obs = Nest("obs", obs, rows)
        self.action, self.extras = Nest("action", action, rows), Nest("extras", extras, rows)
        envs, depths = rows or 1, _depths(self.obs, settings["frame_stack"])
        length, depth = capacity // envs, max(depths, default=1)

        frames = [x[-1] if k > 1 else x for x, k in zip(self.obs.blanks, depths, strict=True)]
        blanks = [np.zeros((), STEP), *frames, *self.action.blanks, *self.extras.blanks]
        step_bytes = sum(blank.nbytes for blank in blanks) + _TREE_BYTES * (alpha is not None)
        self._bytes = capacity * step_bytes
        require_room(f"capacity {capacity:,}", self._bytes)
        # A ring also has room for the frames that its oldest step looks back on, and for the slot
        # under its cursor, where a row that is no step can be written and do no harm.
        size = length + depth + 1
        steps, *columns = (np.zeros((envs * size, *blank.shape), blank.dtype) for blank in blanks)
        self.tapes = Tapes(steps, envs, length, depth)
        self.frames = list(map(Frames, columns, depths))
        #: The leaves of the action, and then those of the extras.
        self.columns = columns[len(depths) :]
        self.arrivals = Arrivals(self.obs, envs, settings["autoreset"])
        self.priorities = None if alpha is None else Priorities(self.tapes, alpha, settings["eps"])
        self._all_real = np.ones(envs, bool)

    def add(self, step: tuple[Any, ...], final_obs: Any, extras: dict[str, Any]) -> None:
        """Store the arguments of a call to ``add``, or refuse them before anything is changed."""
        tapes, arrivals, shape = self.tapes, self.arrivals, self.obs.rows
        obs, action, reward, next_obs, terminated, truncated = step
        obs, next_obs = self.obs.split("obs", obs), self.obs.split("next_obs", next_obs)
        others = self.action.split("action", action) + self.extras.split("extras", extras)
        reward = require.finite("reward", reward, shape, LARGEST_REWARD).ravel()
        terminated = require.flags("terminated", terminated, shape).ravel()
        truncated = require.flags("truncated", truncated, shape)
        ended = set((terminated | truncated).nonzero()[0].tolist())
        skipped = arrivals.skipped(obs, reward, ended)
        outcomes = arrivals.outcomes(next_obs, ended, final_obs)
        if tapes.depth > 1:
            self._check_stacks(obs, outcomes, skipped)
        if (missed := arrivals.missed_resets) is not None and arrivals.ended:
            missed = arrivals.count_missed_resets(obs, self._away_from_openings(obs))

        if starting := arrivals.waiting - skipped:
            self._begin(np.array([*starting]), obs)
        real = self._all_real
        if skipped:
            real = real.copy()
            real[[*skipped]] = False
        handles, rows = tapes.write(reward, terminated, real)
        # Only next-step mode lets cursors drift apart, and a slice is quicker than a list of rows.
        at = rows if arrivals.autoreset == "next_step" else slice(rows.item(0), None, tapes.size)
        for frames, leaf in zip(self.frames, outcomes, strict=True):
            frames.ring[at] = frames.newest(leaf)
        for column, leaf in zip(self.columns, others, strict=True):
            column[at] = leaf
        arrivals.note(next_obs, skipped, ended, missed)
        if self.priorities:
            self.priorities.add(handles)

    def action_and_extras(self, rows: Ints) -> tuple[Any, dict[str, Any]]:
        """Those of the steps in ``rows``."""
        leaves = [column.take(rows, axis=0) for column in self.columns]
        return self.action.join(leaves), self.extras.join(leaves[len(self.action.paths) :])

    def grow(self, table: int) -> None:
        """Lengthen the table of entries. Copies of a ring make a ring with all in its place."""
        parts = [self.tapes.entries, *(frames.openings for frames in self.frames)]
        both = (table + len(parts[0])) * sum(part[0].nbytes for part in parts)
        require_room("with episodes this short, the buffer", self._bytes + both)
        self.tapes.entries, *grown = [np.resize(part, (table, *part.shape[1:])) for part in parts]
        for frames, openings in zip(self.frames, grown, strict=True):
            frames.openings = openings

    def _begin(self, envs: Ints, obs: Leaves) -> None:
        openings = [leaf[envs] for leaf in obs]
        kept = max(map(Frames.needed, self.frames, openings), default=1)
        table, span = len(self.tapes.entries), self.tapes.span(envs, kept)
        if span > table:
            self.grow(table * 2 ** math.ceil(math.log2(span / table)))
        entries = self.tapes.begin(envs, kept)
        for frames, leaf in zip(self.frames, openings, strict=True):
            frames.open(entries, leaf)

    def _check_stacks(self, obs: Leaves, next_obs: Leaves, skipped: set[int]) -> None:
        for path, frames, old, new in zip(self.obs.paths, self.frames, obs, next_obs, strict=True):
            if frames.depth > 1 and differing_rows(old[:, 1:], new[:, :-1]) - skipped:
                raise ValueError(
                    f"next_obs{path} is not obs with its oldest frame dropped and a new one last, "
                    f"as frame_stack={frames.depth} needs. With num_envs, check autoreset too"
                )

    def _away_from_openings(self, obs: Leaves) -> set[int]:
        entries = self.tapes.latest % len(self.tapes.entries)
        pairs = zip(self.frames, obs, strict=True)
        return {env for f, x in pairs for env in differing_rows(f.newest(x), f.openings[entries])}


def _depths(obs: Nest, frame_stack: int | Mapping[Any, int]) -> list[int]:
    """The number of frames in each leaf's stack."""
    depths = dict.fromkeys(obs.paths, frame_stack if isinstance(frame_stack, int) else 1)
    for key, depth in () if isinstance(frame_stack, int) else frame_stack.items():
        if not (under := [path for path in depths if path.startswith(f"[{key!r}]")]):
            raise ValueError(f"frame_stack names {key!r}, which is not a key of obs")
        depths |= dict.fromkeys(under, depth)
    for (path, depth), blank in zip(depths.items(), obs.blanks, strict=True):
        if depth > 1 and blank.shape[:1] != (depth,):
            raise ValueError(
                f"obs{path} has shape {blank.shape}, but frame_stack={depth} needs stacks of "
                f"{depth} frames along the first axis"
            )
    return list(depths.values())
