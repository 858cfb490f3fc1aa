"""Where each step lies, and which episode it belongs to.

Each environment numbers its steps 0, 1, 2, ... and has a ring of its own. The rings lie end to end,
so a step's *row* is ``env * size + step % size``. Its *handle* is ``step * num_envs + env``.

An episode's first observation, its *opening*, is the outcome of no step. It goes in a table, with
an *entry* for each frame. Entries are numbered as handles are, and the table is a ring too. With
two environments and no stacks, after the second has begun again at its step 2::

    row       0  1  2  3 | 4  5  6  7        entry    2  3  5
    handle    0  2  4  . | 1  3  5  .        FIRST    0  0  2
    episode   2  2  2  . | 3  3  5  .        END      ?  2  ?
"""

import numpy as np
from numpy.typing import NDArray

from replaylib.compiling import compiled
from replaylib.require import Flags, Floats, Ints
from replaylib.tape import read_forwards

#: A step's ``episode`` is the entry of its opening's newest frame.
STEP = np.dtype([("episode", np.int64), ("reward", np.float32), ("terminated", bool)], align=True)
LARGEST_REWARD = float(np.finfo(np.float32).max)
#: An episode's entry holds its first step, the step after its last, and its number of entries.
FIRST, END, FRAMES = 0, 1, 2
NOT_YET = 2**62
Steps = NDArray[np.void]
Singles = NDArray[np.float32]


class Tapes:
    """The latest ``length`` steps of each environment, each looking back on ``depth`` frames."""

    def __init__(self, steps: Steps, num_envs: int, length: int, depth: int) -> None:
        self.num_envs, self.length, self.depth = num_envs, length, depth
        self.steps, self.size = steps, len(steps) // num_envs
        self.entries = np.zeros((num_envs, 3), np.int64)
        #: For each environment, its number of steps so far, and its latest episode.
        self.written = np.zeros(num_envs, np.int64)
        self.latest = np.arange(num_envs, dtype=np.int64)

    def span(self, envs: Ints, frames: int) -> int:
        """The entries from the oldest in use to the newest, once these have ``frames`` more."""
        beyond = self.num_envs * (frames + self.depth)  # The new opening, and all of the oldest.
        return compiled(episodes_spanned)(self.steps, self.written, self.latest, envs) + beyond

    def begin(self, envs: Ints, frames: int) -> Ints:
        """Start an episode in each of these environments. Returns its entries, oldest first."""
        return compiled(begin)(self.entries, self.written, self.latest, envs, frames)

    def write(self, reward: Floats, terminated: Flags, real: Flags) -> tuple[Ints, Ints]:
        """Write under every cursor, and move the ``real`` ones on: their handles, and all rows."""
        return compiled(write)(self.steps, self.written, self.latest, reward, terminated, real)

    def windows(self, handles: Ints, n: int, trim: bool) -> tuple[Ints, Ints]:
        """Look ``n`` steps on from each of these, or with ``trim``, only while one has any left.

        Returns:
            The rows of the ``depth`` frames that each saw and then of its n steps, shape
            (depth + n, B); and how many steps its episode has left, itself included. Past those,
            the last row is repeated. A frame of an opening has no row, and is ``-1 - entry``.
        """
        tape = self.steps, self.entries, self.written, self.depth
        return compiled(windows)(*tape, handles, n, trim)


def added_up(steps: Steps, left: Ints, gamma: float) -> tuple[Singles, Singles, Ints]:
    """The return and discount of each window of ``steps``, shape (B, n).

    Also how many of its steps come before its obs, which is 0, and before its next_obs: (2, B).
    """
    (count, n), rewards, ends = steps.shape, steps["reward"], steps["terminated"]
    after = np.zeros((2, count), np.int64)
    if n == 1:  # The usual case, with nothing to add up.
        after[1] = 1
        return rewards[:, 0].copy(), np.where(ends[:, 0], np.float32(0), np.float32(gamma)), after
    # To the loop of `n_step_returns`, each window is a little ring, to be read from its slot 0.
    rings, written, slots = np.arange(count), np.minimum(left, n), after[0]
    returns, discounts, last = compiled(read_forwards)(
        rewards, ends, ends, written, rings, slots, gamma, n
    )
    after[1] = last + 1
    return returns.astype(np.float32), discounts.astype(np.float32), after


def episodes_spanned(steps: Steps, written: Ints, latest: Ints, envs: Ints) -> int:
    """The largest gap between an environment's latest episode and the oldest in its ring."""
    size = len(steps) // len(written)
    oldest_rows = envs * size + np.maximum(0, written[envs] + 1 - size) % size
    return int((latest[envs] - steps["episode"][oldest_rows]).max())


def begin(entries: Ints, written: Ints, latest: Ints, envs: Ints, frames: int) -> Ints:
    """The body of :meth:`Tapes.begin`."""
    num_envs, table = len(written), len(entries)
    for env in envs:
        entries[latest[env] % table, END] = written[env]
        latest[env] += num_envs * frames
        entries[latest[env] % table] = written[env], NOT_YET, frames
    return (latest[envs][:, None] + num_envs * np.arange(1 - frames, 1)) % table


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
    num_envs, size = len(written), len(steps) // len(written)
    numbers = handles // num_envs
    envs, slots = handles - numbers * num_envs, numbers % size
    episodes = steps["episode"][envs * size + slots] % len(entries)
    left = np.minimum(entries[:, END][episodes], written[envs]) - numbers

    rows = np.empty((depth + (min(n, left.max()) if trim else n), len(handles)), np.int64)
    for k in range(len(rows)):
        slot = slots + np.minimum(k - depth, left - 1)
        rows[k] = envs * size + slot + size * (slot < 0) - size * (slot >= size)
    ages = numbers - entries[:, FIRST][episodes]
    for i in np.flatnonzero(ages < depth):
        for back in range(depth - ages[i]):  # An opening's oldest frame is repeated to fill it.
            entry = episodes[i] - num_envs * min(back, entries[episodes[i], FRAMES] - 1)
            rows[depth - ages[i] - 1 - back, i] = -1 - entry % len(entries)
    return rows, left
