"""Which rows of a call to ``add`` are steps, and whether each carries on from the one before.

Gymnasium's vector environments reset in one of three ways, which differ in what follows an ending:

- next_step: the next call resets, and its row is no step. Its reward is 0, and it sets no flag.
- same_step: ``next_obs`` is already the new episode's start, and the real one is in ``final_obs``.
- disabled: you reset, so the next ``obs`` is new. A single environment is like this too.
"""

from collections.abc import Mapping
from operator import length_hint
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
        #: The last call's ``next_obs``, and whether ``end_episodes`` has been called since.
        self.last = [np.zeros((envs, *blank.shape), blank.dtype) for blank in obs.blanks]
        self.restarted = True
        #: The environments that ended in that call, and those whose next step begins an episode.
        self.ended: set[int] = set()
        self.waiting = set(range(envs))
        #: How many episodes started where the last one stopped. None once one did not.
        self.missed_resets = 0 if autoreset == "disabled" else None

    def skipped(self, obs: Leaves, reward: Floats, ended: set[int]) -> set[int]:
        """The environments whose row is no step. Refuses rows that do not follow from the last."""
        resetting = self.ended if self.autoreset == "next_step" else set()
        stepped = {env for env in resetting if reward[env] != 0 or env in ended}
        if self.restarted:  # One that had ended, and that you did not reset, still resets itself.
            moved = set().union(*map(differing_rows, obs, self.last))
            return resetting - stepped - moved
        yours_to_reset = self.ended if self.autoreset in (None, "disabled") else set()
        for path, new, last in zip(self._obs.paths, obs, self.last, strict=True):
            for env in differing_rows(new, last) - yours_to_reset:
                where = f" in environment {env}" if self.autoreset else ""
                hint = f" If you reset after every ending: {_USE_ITS_MODE}"
                raise ValueError(
                    f"obs{path} is not the last next_obs{where}. Add every step in order, copy obs "
                    "if step() overwrites it, and call end_episodes() after a reset of your own."
                    + (hint if env in self.ended else "")
                )
        if stepped:
            raise ValueError(
                f'with autoreset="next_step", the row after an ending has reward 0 and no flag, '
                f"but that of environment {min(stepped)} looks like a step. {_USE_ITS_MODE}, and "
                "if you change rewards, leave that row's at 0"
            )
        return resetting

    def outcomes(self, next_obs: Leaves, ended: set[int], final_obs: Any) -> Leaves:
        """What each step really led to."""
        if self.autoreset != "same_step" and final_obs is not None:
            remedy = _USE_ITS_MODE if self.autoreset else "Leave it out for one environment"
            raise ValueError(f'final_obs is only for autoreset="same_step". {remedy}')
        if self.autoreset != "same_step" or not ended:
            return next_obs
        outcomes = [leaf.copy() for leaf in next_obs]
        if isinstance(final_obs, Mapping | tuple):  # One nest, with a row for each environment.
            rows = self._obs.split("final_obs", final_obs)
            final_obs = [self._obs.join([leaf[env] for leaf in rows]) for env in range(self._envs)]
        for env in ended:
            if length_hint(final_obs) != self._envs or final_obs[env] is None:
                raise ValueError(
                    f"environment {env} ended, so final_obs needs {self._envs} rows, one of them "
                    f'its own. With autoreset="same_step", pass final_obs=info.get("final_obs"). '
                    + _USE_ITS_MODE
                )
            final = self._obs.split(f"final_obs[{env}]", final_obs[env], single=True)
            for outcome, leaf in zip(outcomes, final, strict=True):
                outcome[env] = leaf[0]
        return outcomes

    def count_missed_resets(self, obs: Leaves, away: set[int]) -> int | None:
        """Refuse "disabled" if episodes keep starting where the last one stopped.

        Only those that are ``away`` from where they last started show anything.
        """
        if self.missed_resets is None or any(map(differing_rows, obs, self.last)):
            return None
        if (count := self.missed_resets + len(self.ended & away)) >= _COINCIDENCES:
            raise ValueError(
                'autoreset is "disabled", but every episode starts at the last one\'s final '
                f"next_obs, so these environments reset themselves. {_USE_ITS_MODE}. If your "
                "episodes do run on from each other, call end_episodes() after the first"
            )
        return count

    def note(self, seen: Leaves, skipped: set[int], ended: set[int], missed: int | None) -> None:
        """Take note of a call that was accepted, whose ``next_obs`` was ``seen``."""
        self.last, self.missed_resets = [leaf.copy() for leaf in seen], missed
        self.ended, self.waiting, self.restarted = ended, ended | skipped, False

    def restart(self) -> None:
        """Take note of a reset of yours."""
        self.waiting, self.restarted, self.missed_resets = set(range(self._envs)), True, None
