"""The buffer that a training loop calls.

``add`` is in ``storage``, which takes ``nests`` apart, asks ``arrivals`` which rows are steps, and
writes to ``tapes`` and ``frames``. ``sample`` goes from ``drawing`` through the same two.
"""

from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaylib import require
from replaylib.compiling import compiled
from replaylib.require import Ints
from replaylib.trajectory import saving
from replaylib.trajectory.batches import Sequences, Transitions
from replaylib.trajectory.drawing import handles_along
from replaylib.trajectory.frames import observations
from replaylib.trajectory.hindsight import Hindsight, relabel
from replaylib.trajectory.storage import Storage
from replaylib.trajectory.tapes import added_up


class TrajectoryBuffer:
    """Stores each step once, and builds n-step windows, stacks, sequences and goals as it samples.

    Observations, actions and extras may be nested dicts and tuples. Each array keeps the shape and
    type that it first had. A call that is refused changes nothing.

    Args:
        capacity: the most steps to keep. Each environment keeps its latest
            ``capacity // num_envs``.
        num_envs: for a vector environment, the number of rows in every argument of ``add``.
        autoreset: required with ``num_envs``: ``envs.metadata["autoreset_mode"]``, or "next_step",
            "same_step" or "disabled".
        frame_stack: the number of frames in each observation, oldest first along its first axis,
            or a dict of that by key. Each frame is stored once.
        alpha: None draws uniformly. A number draws by priority, as
            :class:`PrioritizedReplayBuffer` does.
        eps: added to each error's size, to make its priority.
        seed: equal seeds give equal draws.
    """

    def __init__(
        self,
        capacity: int,
        *,
        num_envs: int | None = None,
        autoreset: Any = None,
        frame_stack: int | Mapping[Any, int] = 1,
        alpha: float | None = None,
        eps: float = 0.01,
        seed: int | None = None,
    ) -> None:
        if num_envs is None and autoreset is not None:
            raise ValueError("autoreset is for vector environments: give num_envs with it")
        envs = 1 if num_envs is None else require.whole("num_envs", num_envs, 1)
        if isinstance(frame_stack, Mapping):
            named = frame_stack.items()
            frame_stack = {key: require.whole(f"frame_stack[{key!r}]", k, 1) for key, k in named}
        else:
            frame_stack = require.whole("frame_stack", frame_stack, 1)
        self._settings: dict[str, Any] = {
            "capacity": require.whole("capacity", capacity, envs, require.MAX_SIZE),
            "num_envs": num_envs and envs,
            "autoreset": num_envs and require.autoreset(autoreset),
            "frame_stack": frame_stack,
            "alpha": None if alpha is None else require.number("alpha", alpha, 0),
            "eps": require.number("eps", eps, 0),
        }
        self._rng = np.random.Generator(np.random.PCG64(seed))  # It can be saved, and wound back.
        self._storage: Storage | None = None

    def __len__(self) -> int:
        tapes = self._storage and self._storage.tapes
        return int(np.minimum(tapes.written, tapes.length).sum()) if tapes else 0

    def add(
        self,
        obs: Any,
        action: Any,
        reward: ArrayLike,
        next_obs: Any,
        terminated: ArrayLike,
        truncated: ArrayLike,
        *,
        final_obs: Any = None,
        **extras: Any,
    ) -> None:
        """Store a copy of what the environment's ``step`` returned for ``action`` in ``obs``.

        Call it after every step, with the very rows that you got. Those that only reset an
        environment are left out.

        Args:
            obs: the last call's ``next_obs``, unless a new episode starts here.
            action: what the agent did.
            reward: what it got.
            next_obs: what it saw next.
            terminated: whether the episode ended.
            truncated: whether a time limit cut it off.
            final_obs: in same-step mode, ``info.get("final_obs")``.
            extras: anything else to keep with the step, such as ``log_prob=...``.
        """
        storage = self._storage or Storage(self._settings, obs, action, extras)
        storage.add((obs, action, reward, next_obs, terminated, truncated), final_obs, extras)
        self._storage = storage

    def end_episodes(self) -> None:
        """End every running episode as a time limit would. Call it after a reset of your own."""
        if self._storage:
            self._storage.arrivals.restart()

    def sample(
        self,
        batch_size: int,
        *,
        gamma: float,
        n_step: int = 1,
        beta: float | None = None,
        hindsight: Hindsight | None = None,
    ) -> Transitions:
        """Draw ``batch_size`` windows of up to ``n_step`` steps.

        A window stops early at the end of its episode, or at the newest step.

        Args:
            batch_size: the number of draws.
            gamma: the discount, from 0 to 1.
            n_step: the most steps in a window.
            beta: required with ``alpha``: 0 corrects nothing, and 1 corrects the draws in full.
            hindsight: how to relabel goals, if at all.
        """
        gamma, n = require.number("gamma", gamma, 0, 1), require.whole("n_step", n_step, 1)
        storage, handles, weights = self._draw(batch_size, beta)
        tapes, count = storage.tapes, len(handles)
        windows, left = tapes.windows(handles, min(n, tapes.length), trim=True)
        rows = windows[tapes.depth :]  # Shape (n, B).
        steps = tapes.steps.take(rows).T  # Shape (B, n).
        if hindsight is not None:
            draws = self._rng.random((2, count))
            try:
                chosen, goals = relabel(hindsight, storage, steps, rows, left, draws)
            except Exception:
                # Your rules can be refused only after each draw has used three random numbers.
                cast("np.random.PCG64", self._rng.bit_generator).advance(-3 * count)
                raise

        returns, discounts, after = added_up(steps, left, gamma)
        seen = observations(storage.frames, tapes, windows, np.arange(count), after)  # (2, B, ...)
        obs = storage.obs.join([leaf[0] for leaf in seen])
        next_obs = storage.obs.join([leaf[1] for leaf in seen])
        if hindsight is not None:
            obs[hindsight.desired][chosen] = next_obs[hindsight.desired][chosen] = goals
        action, extras = storage.action_and_extras(rows[0])
        return Transitions(obs, action, returns, next_obs, discounts, extras, handles, weights)

    def sample_sequences(
        self, batch_size: int, length: int, *, beta: float | None = None
    ) -> Sequences:
        """Draw ``batch_size`` runs of ``length`` steps. Each may start at any step.

        A run stops early at the end of its episode, or at the newest step, and is then padded.

        Args:
            batch_size: the number of draws.
            length: the steps in a run, padding included.
            beta: as for :meth:`sample`.
        """
        length = require.whole("length", length, 1)
        size = require.whole("batch_size", batch_size, 1) * length
        require.whole("batch_size * length", size, 1, require.MAX_SIZE)
        storage, handles, weights = self._draw(batch_size, beta)
        tapes, each = storage.tapes, np.arange(len(handles))[:, None]
        windows, left = tapes.windows(handles, length, trim=False)
        after = np.minimum(np.arange(length + 1), left[:, None])
        obs = storage.obs.join(observations(storage.frames, tapes, windows, each, after))
        rows, mask = windows[tapes.depth :].T.copy(), np.arange(length) < left[:, None]
        (action, extras), steps = storage.action_and_extras(rows), tapes.steps.take(rows)
        rewards, ends = np.where(mask, steps["reward"], 0), steps["terminated"] & mask
        return Sequences(obs, action, rewards, ends, mask, extras, handles, weights)

    def update_priorities(self, indices: ArrayLike, errors: ArrayLike) -> None:
        """Set each step's priority to ``abs(error) + eps``.

        A step that has been evicted since it was drawn is passed over. If a handle is repeated, its
        last error counts.

        Args:
            indices: handles, from a batch's ``indices``.
            errors: the TD error of each. For a sequence, one number that sums up its errors.
        """
        if not (self._storage and self._storage.priorities):
            lacks = "alpha" if self._settings["alpha"] is None else "steps"
            raise ValueError(f"there are no priorities to update: this buffer has no {lacks}")
        self._storage.priorities.update(indices, errors)

    def save(self, file: saving.File) -> None:
        """Write everything to a ``.npz``. An older file is replaced only once all is written."""
        saving.save(file, self._settings, self._rng.bit_generator.state, self._storage)

    @classmethod
    def load(cls, file: saving.File) -> Self:
        """Read what :meth:`save` wrote. It goes on to give the draws that the original would have.

        If the environments start afresh, call :meth:`end_episodes` before the next ``add``.
        """
        settings, state, storage = saving.load(file)
        buffer = cls(**settings)
        buffer._rng.bit_generator.state, buffer._storage = state, storage
        return buffer

    def _draw(self, batch_size: int, beta: float | None) -> tuple[Storage, Ints, NDArray[Any]]:
        storage, count = self._storage, require.batch_size(batch_size, self._storage is not None)
        assert storage is not None
        if storage.priorities is None:
            if beta is not None:
                raise ValueError("beta is for drawing by priority, but this buffer has no alpha")
            tapes = storage.tapes
            handles = compiled(handles_along)(self._rng.random(count), tapes.written, tapes.length)
            return storage, handles, np.ones(count, np.float32)
        if beta is None:
            raise ValueError("beta is required, because this buffer draws by priority")
        beta = require.number("beta", beta, 0)
        handles, weights = storage.priorities.sample(count, beta, self._rng)
        return storage, handles, weights.astype(np.float32)
