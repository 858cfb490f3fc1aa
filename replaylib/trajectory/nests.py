"""A nest is an array, or a dict or tuple of nests. Storage sees only its leaves, in a flat list."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replaylib import require

Leaves = list[NDArray[Any]]


class Nest:
    """The form that an argument of ``add`` had at first. Each leaf has ``rows``, unless None."""

    def __init__(self, name: str, first: Any, rows: int | None) -> None:
        self.rows = (rows,) if rows else ()
        #: For each leaf, the way to it, such as ``['camera']``, and zeros like one step's value.
        self.paths: list[str] = []
        self.blanks: Leaves = []
        #: The nest, with each leaf's place in those lists where the leaf was.
        self._places = self._survey(name, "", first)

    def _survey(self, name: str, path: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            if odd := [key for key in value if type(key) not in (str, int)]:
                raise ValueError(f"{name}{path} has the key {odd[0]!r}, which is not a str or int")
            return {key: self._survey(name, f"{path}[{key!r}]", value[key]) for key in value}
        if isinstance(value, tuple):
            return tuple(self._survey(name, f"{path}[{k}]", inner) for k, inner in enumerate(value))
        leaf = (require.rows if self.rows else require.array)(name + path, value, *self.rows)
        self.paths.append(path)
        self.blanks.append(np.zeros(leaf.shape[len(self.rows) :], leaf.dtype.newbyteorder("=")))
        return len(self.paths) - 1

    def split(self, name: str, value: Any, single: bool = False) -> Leaves:
        """Check ``value``, and return its leaves. A single step is given a first axis too."""
        rows, leaves = () if single else self.rows, _parts(name, value, self._places)
        for i, blank in enumerate(self.blanks):
            leaf, shape = leaves[i], rows + blank.shape
            if type(leaf) is not np.ndarray or leaf.shape != shape or leaf.dtype != blank.dtype:
                leaf = cast_to(name + self.paths[i], leaf, shape, blank.dtype)
            leaves[i] = leaf if rows else leaf[None]
        return leaves

    def join(self, leaves: list[Any]) -> Any:
        """Put leaves back into a nest of this form."""
        return mapped(leaves.__getitem__, self._places)


def mapped(call: Callable[[Any], Any], nest: Any) -> Any:
    """``nest``, with ``call(leaf)`` in place of each leaf."""
    if type(nest) is dict:
        return {key: mapped(call, inner) for key, inner in nest.items()}
    return tuple(mapped(call, inner) for inner in nest) if type(nest) is tuple else call(nest)


def _parts(name: str, value: Any, places: Any) -> list[Any]:
    if type(places) is int:
        return [value]
    if type(places) is tuple:
        if not isinstance(value, tuple) or len(value) != len(places):
            raise ValueError(f"{name} must be a tuple of {len(places)}, as at the first add")
    elif not hasattr(value, "keys") or value.keys() != places.keys():
        found = list(value.keys()) if hasattr(value, "keys") else "none"
        raise ValueError(f"{name} must have the keys {list(places)}, but has {found}")
    parts = []
    for k, inner in enumerate(places) if type(places) is tuple else places.items():
        parts += [value[k]] if type(inner) is int else _parts(f"{name}[{k!r}]", value[k], inner)
    return parts


def cast_to(name: str, value: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """``value`` in this type. A float may be rounded to it, and anything else must fit exactly."""
    array = require.array(name, value, shape)
    if array.dtype == dtype:
        return array
    with np.errstate(over="ignore", invalid="ignore"):
        cast = array.astype(dtype)
    rounded = array.dtype.kind == dtype.kind == "f"
    if not (np.all(np.isinf(cast) == np.isinf(array)) if rounded else require.fits(array, dtype)):
        raise ValueError(f"{name} was {dtype} at the first add, which cannot hold {value!r:.60}")
    return cast


def differing_rows(a: NDArray[Any], b: NDArray[Any]) -> set[int]:
    """The rows in which two leaves of one type and shape differ. NaN equals NaN."""
    if a.tobytes() == b.tobytes():
        return set()
    differs = (a != b) & ((a == a) | (b == b))
    return set(differs.reshape(len(a), -1).any(axis=1).nonzero()[0].tolist())
