"""Which rows of a call to ``add`` are steps, and whether each carries on from the one before.

Gymnasium's vector environments reset in one of three ways, which differ in what follows an ending:

- next_step: the next call resets, and its row is no step. Its reward is 0, and it sets no flag.
- same_step: ``next_obs`` is already the new episode's start, and the real one is in ``final_obs``.
- disabled: you reset, so the next ``obs`` is new. A single environment is like this too.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from replaylib.require import Floats
from replaylib.trajectory.nests import Leaves, Nest, differing_rows

_USE_ITS_MODE = 'Pass autoreset=envs.metadata["autoreset_mode"]'
#: An episode can start where the last one stopped by chance, but not this many from the outset.
_COINCIDENCES = 6


class Arrivals:
    """What the next call to ``add`` must look like, given the last one."""

    def __init__(self, obs: Nest, envs: int, autoreset: str | None) -> None:
        self._obs, self._envs, self.autoreset = obs, envs, autoreset
        #: The last call's ``next_obs``, and whether you have reset any environment since.
        self.last = [np.zeros((envs, *blank.shape), blank.dtype) for blank in obs.blanks]
        self.restarted = True
        #: The environments that ended in that call, and those whose next step begins an episode.
        self.ended: set[int] = set()
        self.waiting = set(range(envs))
        #: How many episodes started where the last one stopped. None once one did not.
        self.missed_resets = 0 if autoreset == "disabled" else None

    def resets(self, obs: Leaves, reward: Floats, ended: set[int]) -> set[int]:
        """The environments whose row is no step. Refuses rows that do not follow from the last."""
        due = self.ended if self.autoreset == "next_step" else set()
        stepped = due and {env for env in due if reward[env] != 0 or env in ended}
        if self.restarted:  # One that had ended, and that you did not reset, still resets itself.
            return due.difference(stepped, *map(differing_rows, obs, self.last))
        yours_to_reset = self.ended if self.autoreset in (None, "disabled") else set()
        for path, new, last in zip(self._obs.paths, obs, self.last, strict=True):
            for env in differing_rows(new, last) - yours_to_reset:
                where = f" in environment {env}" if self.autoreset else ""
                hint = f". If you reset after every ending: {_USE_ITS_MODE}" * (env in self.ended)
                raise ValueError(
                    f"obs{path} is not the last next_obs{where}. Add every step in order, and call "
                    f"end_episodes() after a reset of your own{hint}"
                )
        if stepped:
            raise ValueError(
                f'with autoreset="next_step", the row after an ending has reward 0 and no flag, '
                f"but that of environment {min(stepped)} looks like a step. {_USE_ITS_MODE}, and "
                "if you change rewards, leave that row's at 0"
            )
        return due

    def outcomes(self, next_obs: Leaves, ended: set[int], final_obs: Any) -> Leaves:
        """What each step really led to."""
        if self.autoreset != "same_step" and final_obs is not None:
            raise ValueError(f'final_obs is only for autoreset="same_step". {_USE_ITS_MODE}')
        if self.autoreset != "same_step" or not ended:
            return next_obs
        outcomes = [leaf.copy() for leaf in next_obs]
        if isinstance(final_obs, Mapping | tuple):  # One nest, with a row for each environment.
            rows = self._obs.split("final_obs", final_obs)
            final_obs = {env: self._obs.join([leaf[env] for leaf in rows]) for env in ended}
        elif not isinstance(final_obs, list | np.ndarray) or len(final_obs) != self._envs:
            final_obs = [None] * self._envs
        for env in ended:
            if final_obs[env] is None:
                raise ValueError(
                    f"environment {env} ended, but final_obs has no row for it. With "
                    f'autoreset="same_step", pass final_obs=info.get("final_obs"). {_USE_ITS_MODE}'
                )
            final = self._obs.split(f"final_obs[{env}]", final_obs[env], single=True)
            for outcome, leaf in zip(outcomes, final, strict=True):
                outcome[env] = leaf[0]
        return outcomes

    def count_missed_resets(self, obs: Leaves, away: set[int]) -> None:
        """Refuse "disabled" if episodes keep starting where the last one stopped.

        Only those that are ``away`` from where they last started show anything.
        """
        if self.missed_resets is None or any(map(differing_rows, obs, self.last)):
            self.missed_resets = None
        elif (count := self.missed_resets + len(self.ended & away)) < _COINCIDENCES:
            self.missed_resets = count
        else:
            raise ValueError(
                'autoreset is "disabled", but every episode starts at the last one\'s final '
                f"next_obs, so these environments reset themselves. {_USE_ITS_MODE}. If your "
                "episodes do run on from each other, call end_episodes() after the first"
            )

    def note(self, next_obs: Leaves, resets: set[int], ended: set[int]) -> None:
        """Take note of a call that was accepted."""
        self.last = [leaf.copy() for leaf in next_obs]
        self.ended, self.waiting, self.restarted = ended, ended | resets, False

    def restart(self) -> None:
        """Take note of a reset of yours."""
        self.waiting, self.restarted, self.missed_resets = set(range(self._envs)), True, None
