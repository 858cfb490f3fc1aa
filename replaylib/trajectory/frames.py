"""Observations, with each frame stored once.

A step stores only the newest frame of its ``next_obs``. The rest of that stack, and all of its
``obs``, came with earlier steps or with the opening. A leaf that is not stacked is a stack of one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from replaylib.compiling import compiled
from replaylib.require import Ints
from replaylib.trajectory.nests import Leaves, differing_rows
from replaylib.trajectory.tapes import Tapes


class Frames:
    """One leaf's frames: in a ``ring`` with a row for each step, and by entry for openings."""

    def __init__(self, ring: NDArray[Any], depth: int) -> None:
        self.ring, self.openings, self.depth = ring, ring[:1].copy(), depth
        self.shape = (depth, *ring.shape[1:]) if depth > 1 else ring.shape[1:]

    def newest(self, obs: NDArray[Any]) -> NDArray[Any]:
        """The newest frame of each observation."""
        return obs[:, -1] if self.depth > 1 else obs

    def needed(self, openings: NDArray[Any]) -> int:
        """How many frames to keep of these, if the oldest kept is repeated to fill them."""
        kept = self.depth
        while kept > 1 and not differing_rows(openings[:, -kept], openings[:, 1 - kept]):
            kept -= 1
        return kept

    def open(self, entries: Ints, openings: NDArray[Any]) -> None:
        """Store the newest frames of each opening in its row of ``entries``."""
        stacks = openings if self.depth > 1 else openings[:, None]
        self.openings[entries[:, -self.depth :]] = stacks[:, -entries.shape[1] :]


def observations(parts: list[Frames], tapes: Tapes, rows: Ints, each: Ints, after: Ints) -> Leaves:
    """What was in view ``after`` so many steps of ``each`` window, in the shape of ``after``."""
    found, seen = {}, []  # Leaves of one depth have their frames in the same places.
    for frames in parts:
        if (depth := frames.depth) not in found:
            found[depth] = compiled(find_frames)(rows[tapes.depth - depth :], each, after, depth)
        in_ring, early, entries = found[depth]
        leaf = frames.ring.take(in_ring, axis=0)
        if len(early):
            leaf[early] = frames.openings.take(entries, axis=0)
        seen.append(leaf.reshape(after.shape + frames.shape))
    return seen


def find_frames(windows: Ints, each: Ints, after: Ints, depth: int) -> tuple[Ints, Ints, Ints]:
    """The row of every frame wanted; which of them are in an opening instead; and their entries."""
    # Laid flat, one window's frames are `count` apart. A stack is `depth` of them in a row.
    count = windows.shape[1]
    oldest = (after * count + each).ravel()
    rows = windows.ravel()[(oldest[:, None] + count * np.arange(depth)).ravel()]
    early = np.flatnonzero(rows < 0)
    return np.maximum(rows, 0), early, -1 - rows[early]
