"""A buffer as a ``.npz`` file: a header of literals, and plain arrays. Nothing in it is pickled."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from replaylib.trajectory.nests import mapped
from replaylib.trajectory.storage import Storage

File = str | os.PathLike[str] | IO[bytes]
VERSION = 2
_ARRIVALS = "restarted", "ended", "waiting", "missed_resets"
#: Arrays are written and read in pieces of about this many bytes, so none is ever held twice.
_PIECE_BYTES = 2**22


def save(file: File, settings: dict[str, Any], rng_state: Any, storage: Storage | None) -> None:
    """Write a buffer's parts."""
    header = {"version": VERSION, "settings": settings, "rng": rng_state}
    arrays: dict[str, Any] = {}
    if storage:
        header["nests"] = [  # Each leaf is given as the arguments of `np.zeros`.
            nest.join([[nest.rows + blank.shape, blank.dtype.str] for blank in nest.blanks])
            for nest in (storage.obs, storage.action, storage.extras)
        ]
        header["arrivals"] = {name: getattr(storage.arrivals, name) for name in _ARRIVALS}
        header["sizes"] = storage.tapes.written.tolist(), len(storage.tapes.entries)
        arrays.update(_pieces(storage))
    if storage and storage.priorities:
        header["largest_power"] = storage.priorities.largest_power
        arrays["powers"] = np.trim_zeros(storage.priorities.tree.values(), "b")
    arrays["header"] = repr(header)  # As in a .npy. Unlike JSON, it keeps tuples and integer keys.

    if not isinstance(file, str | os.PathLike):
        np.savez(file, **arrays)
        return
    path = Path(file).resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            np.savez(stream, **arrays)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(file: File) -> tuple[dict[str, Any], Any, Storage | None]:
    """Read the parts that :func:`save` wrote."""
    import zipfile  # Slow to import, and seldom needed.

    try:
        with np.lib.npyio.NpzFile(cast(IO[bytes], file)) as arrays:  # It takes a path too.
            if not (text := str(arrays["header"])).startswith("{'version': "):
                raise KeyError("version")
            header = ast.literal_eval(text)
            if (version := header["version"]) != VERSION:
                remedy = "upgrade replaylib" if version > VERSION else "it takes an older replaylib"
                raise ValueError(f"this file has version {version}: {remedy} to read it")
            storage = _restored(header, arrays) if "nests" in header else None
            return header["settings"], header["rng"], storage
    except (EOFError, KeyError, SyntaxError, zipfile.BadZipFile) as error:
        raise ValueError(f"{file} is damaged, or is not a saved TrajectoryBuffer") from error


def _restored(header: dict[str, Any], arrays: Any) -> Storage:
    examples = [mapped(lambda leaf: np.zeros(*leaf), nest) for nest in header["nests"]]
    storage = Storage(header["settings"], *examples)
    vars(storage.arrivals).update({name: header["arrivals"][name] for name in _ARRIVALS})
    storage.tapes.written[:], table = header["sizes"]
    storage.grow(table)
    for name, piece in _pieces(storage):
        piece[...] = arrays[name]
    if storage.priorities:
        powers = arrays["powers"]
        storage.priorities.tree.set(np.arange(len(powers)), powers)
        storage.priorities.largest_power = header["largest_power"]
    return storage


def _pieces(storage: Storage) -> Iterator[tuple[str, NDArray[Any]]]:
    """Views of everything that has been written, by name."""
    tapes = storage.tapes
    whole: dict[str, NDArray[Any]] = {"entries": tapes.entries, "latest": tapes.latest}
    rings = {"steps": tapes.steps} | {f"column{i}": x for i, x in enumerate(storage.columns)}
    for i, (frames, last) in enumerate(zip(storage.frames, storage.arrivals.last, strict=True)):
        rings[f"frames{i}"] = frames.ring
        whole |= {f"openings{i}": frames.openings, f"last{i}": last}
    for name, ring in rings.items():
        by_env = ring.reshape(tapes.num_envs, tapes.size, *ring.shape[1:])
        whole[name] = by_env[:, : tapes.written.max()].swapaxes(0, 1)
    for name, array in whole.items():
        for i, piece in enumerate(np.array_split(array, 1 + array.nbytes // _PIECE_BYTES)):
            yield f"{name}/{i}", piece
