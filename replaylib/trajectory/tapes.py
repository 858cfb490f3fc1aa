"""Where each step lies, and which episode it belongs to.

Each environment numbers its steps 0, 1, 2, ... and has a ring of its own. The rings lie end to end,
so a step's *row* is ``env * size + step % size``. Its *handle* is ``step * envs + env``.

An episode's first observation, its *opening*, is the outcome of no step. It goes in a table, with
an *entry* for each frame. Entries are numbered as handles are, and the table is a ring too.
"""

import numpy as np
from numpy.typing import NDArray

from replaylib.compiling import compiled
from replaylib.require import Flags, Floats, Ints
from replaylib.tape import read_forwards

#: A step's ``episode`` is the entry of its opening's newest frame.
STEP = np.dtype([("episode", np.int64), ("reward", np.float32), ("terminated", bool)], align=True)
#: That entry holds the episode's first step, the step after its last, and its number of entries.
FIRST, END, FRAMES = 0, 1, 2
NOT_YET = 2**62
Steps = NDArray[np.void]
Singles = NDArray[np.float32]


class Tapes:
    """The latest ``length`` steps of each environment, each looking back on ``depth`` frames."""

    def __init__(self, steps: Steps, envs: int, length: int, depth: int) -> None:
        self.envs, self.length, self.depth, self.size = envs, length, depth, len(steps) // envs
        self.steps, self.entries = steps, np.zeros((envs, 3), np.int64)
        #: For each environment, its number of steps so far, and its latest episode.
        self.written, self.latest = np.zeros(envs, np.int64), np.arange(envs, dtype=np.int64)

    def begin(self, envs: Ints, frames: int) -> Ints:
        """Start an episode in each of these environments. Returns its ``frames`` entries."""
        tape = self.steps, self.entries, self.written, self.latest, self.depth
        self.entries, entries = compiled(begin)(*tape, envs, frames)
        return entries

    def write(self, reward: Floats, terminated: Flags, real: Flags) -> tuple[Ints, Ints]:
        """Write under every cursor, and move the ``real`` ones on: their handles, and all rows."""
        return compiled(write)(self.steps, self.written, self.latest, reward, terminated, real)

    def windows(self, handles: Ints, n: int, trim: bool) -> tuple[Ints, Ints]:
        """Look ``n`` steps on from each of these, or with ``trim``, no more than any has left.

        Returns:
            The rows of the ``depth`` frames that each saw and then of its n steps, shape
            (depth + n, B); and how many steps its episode has left, itself included. Past those,
            the last row is repeated. A frame of an opening has no row, and is ``-1 - entry``.
        """
        tape = self.steps, self.entries, self.written, self.depth
        return compiled(windows)(*tape, handles, n, trim)


def added_up(steps: Steps, left: Ints, gamma: float) -> tuple[Singles, Singles, Ints]:
    """Each window's return and discount, and how many steps precede its obs and its next_obs."""
    (count, n), rewards, ends = steps.shape, steps["reward"], steps["terminated"]
    after = np.zeros((2, count), np.int64)
    if n == 1:  # The usual case, with nothing to add up.
        after[1] = 1
        return rewards[:, 0].copy(), np.where(ends[:, 0], np.float32(0), np.float32(gamma)), after
    # Each window is a little ring of its own, which is read from its first slot.
    returns, discounts, last = compiled(read_forwards)(
        rewards, ends, ends, np.minimum(left, n), np.arange(count), after[0], gamma, n
    )
    after[1] = last + 1
    return returns.astype(np.float32), discounts.astype(np.float32), after


def begin(
    steps: Steps, entries: Ints, written: Ints, latest: Ints, depth: int, envs: Ints, frames: int
) -> tuple[Ints, Ints]:
    """The body of :meth:`Tapes.begin`. Also returns the table, which it may have to grow."""
    count, size = len(written), len(steps) // len(written)
    for env in envs:
        oldest = steps[env * size + max(0, written[env] + 1 - size) % size]["episode"]
        while latest[env] - oldest + count * (frames + depth) > len(entries):
            # Two copies of a ring are a ring of twice the size, with everything in its place.
            entries = np.concatenate((entries, entries))
        entries[latest[env] % len(entries), END] = written[env]
        latest[env] += count * frames
        entries[latest[env] % len(entries)] = written[env], NOT_YET, frames
    return entries, (latest[envs][:, None] + count * np.arange(1 - frames, 1)) % len(entries)


def write(
    steps: Steps, written: Ints, latest: Ints, reward: Floats, terminated: Flags, real: Flags
) -> tuple[Ints, Ints]:
    """The body of :meth:`Tapes.write`."""
    envs, size = np.arange(len(written)), len(steps) // len(written)
    handles, rows = written * len(envs) + envs, envs * size + written % size
    for env, row in enumerate(rows):
        steps[row]["episode"], steps[row]["reward"] = latest[env], reward[env]
        steps[row]["terminated"] = terminated[env]
    written += real
    return handles[real], rows


def windows(
    steps: Steps, entries: Ints, written: Ints, depth: int, handles: Ints, n: int, trim: bool
) -> tuple[Ints, Ints]:
    """The body of :meth:`Tapes.windows`."""
    count, size = len(written), len(steps) // len(written)
    numbers = handles // count
    envs, slots = handles - numbers * count, numbers % size
    episodes = steps["episode"][envs * size + slots] % len(entries)
    left = np.minimum(entries[:, END][episodes], written[envs]) - numbers

    rows = np.empty((depth + (min(n, left.max()) if trim else n), len(handles)), np.int64)
    for k in range(len(rows)):
        slot = slots + np.minimum(k - depth, left - 1)
        rows[k] = envs * size + slot + size * (slot < 0) - size * (slot >= size)
    ages = numbers - entries[:, FIRST][episodes]
    for i in np.flatnonzero(ages < depth):
        for back in range(depth - ages[i]):  # An opening's oldest frame is repeated to fill it.
            entry = episodes[i] - count * min(back, entries[episodes[i], FRAMES] - 1)
            rows[depth - ages[i] - 1 - back, i] = -1 - entry % len(entries)
    return rows, left
