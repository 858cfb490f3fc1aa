"""How the cost of a tree's methods grows with its capacity.

The judge gives the student's process one order at a time, reads that process's CPU clock from
outside, and checks every result. The leaves and the targets follow the seed, so the only quick way
to the right results is a quick tree.
"""

import gc
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from replaylib.checks.driver.wire import Json
from replaylib.checks.replies import Value, close, count, parsed
from replaylib.exercises.tree.faults import Tree
from replaylib.exercises.tree.steps import take_turns
from replaylib.require import Ints

#: The largest is tried if the one before is quick to build, or suspiciously slow to use.
SMALL, LARGE, LARGEST = 2**8, 2**17, 2**20
SLOW_BUILD = 0.015
#: A large tree holds more, so that a scan over only the leaves in use shows too.
IN_USE = {SMALL: 8, LARGE: 1024, LARGEST: 1024}
#: Only so many are visited in timed work, whatever the size. More paths would not stay in the
#: processor's cache, and on a busy machine the waits for memory would look like a scan.
VISITED = IN_USE[SMALL]
#: A path is up to 2.5 times as long in the large tree, and a scan is at least 512 times as long.
#: Fixed costs hide much of that, but leave the quickest scan well above this ratio.
MAX_GROWTH = 8
#: An answer could flatten the ratio by dawdling in the small tree. So a call is also held to so
#: many times a call to the judge's own tree, which leaves room for NumPy on WebAssembly.
SUSPICIOUS, MAX_SLOWNESS = 40, 200
#: One path fits in far fewer bytes, and the running sum of a square root of the leaves does not.
MAX_EXTRA_MEMORY = 6000
#: The shortest stretch that is timed, in seconds and in ticks of a coarse clock.
STRETCH, TICKS = 0.001, 4
TRIES = 3
#: Work can also be put off until the first question after a change.
WORKLOADS = (("set",), ("total",), ("find",), ("set", "total"), ("set", "find"))
#: Every value is one of these, so that sums are exact in float32 and a target is never too large.
VALUES = (6.0, 7.0)


class Done(NamedTuple):
    """What came of an order."""

    values: Value
    memory: int
    seconds: float


@dataclass
class TooSlow(Exception):
    """Some work grew far more than the tree's depth."""

    methods: tuple[str, ...]


@dataclass
class WrongResult(Exception):
    """A method returned something else than every model did."""

    method: str
    capacity: int


Orders = Generator[Json, Done, Any]


class Measurement:
    """One measurement, as the ``Serve`` of a job whose step is ``obey``.

    Args:
        models: trees whose results will do: the right one, and those with the answer's mistakes.
        checked: the methods whose results must be a model's.
    """

    def __init__(self, seed: int, models: Sequence[Any], checked: Sequence[str]) -> None:
        self.finished = False
        self.failure: TooSlow | WrongResult | None = None
        self._rng, self._models, self._checked = np.random.default_rng(seed), models, checked
        self._trees: dict[int, list[Tree]] = {}
        #: The leaves that timed work visits, and about where on the line each starts.
        self._visited: dict[int, tuple[Ints, Ints]] = {}
        self._orders = self._measure()
        self._ordered_at: float | None = None
        #: The shortest time that the clock has shown, and a call to the judge's own large tree.
        self._tick, self._own_call = np.inf, 1e-5

    def __enter__(self) -> Self:
        """Put off collections, each of which would look at the large models' millions of nodes."""
        self._collecting = gc.isenabled()
        gc.disable()
        return self

    def __exit__(self, *_: object) -> None:
        self._trees.clear()
        if self._collecting:
            gc.enable()

    def __call__(self, message: Json, cpu_seconds: Callable[[], float]) -> Json:
        now = cpu_seconds()
        try:
            if self._ordered_at is None:
                order = next(self._orders)
            else:
                order = self._orders.send(Done(*parsed(_read, message), now - self._ordered_at))
        except StopIteration:
            self.finished, order = True, {}
        except (TooSlow, WrongResult) as failure:
            self.failure, order = failure, {}
        self._ordered_at = cpu_seconds()
        return order

    def _measure(self) -> Orders:
        yield from self._build(SMALL)
        yield from self._fill(SMALL)
        quick = (yield from self._build(LARGE)) < SLOW_BUILD
        if quick or (yield from self._compare(LARGE)) > SUSPICIOUS:
            yield from self._build(LARGEST)
            yield from self._compare(LARGEST)

    def _build(self, capacity: int) -> Orders:
        done = yield {"on": str(capacity), "capacity": capacity}
        return done.seconds

    def _fill(self, capacity: int) -> Orders:
        self._trees[capacity] = [model(capacity) for model in self._models]
        leaves = self._spread(IN_USE[capacity], capacity)
        ranks = self._spread(VISITED, len(leaves))
        self._visited[capacity] = leaves[ranks], int(VALUES[0]) * ranks
        calls = [[leaf, VALUES[0]] for leaf in self._rng.permutation(leaves).tolist()]
        # A few first, since a slow set would take minutes over them all.
        for part in (calls[:8], calls[8:]):
            seconds = (yield from self._order(capacity, [["set", part]])).seconds
            if len(part) == 8 and seconds > max(0.01, TICKS * self._tick) and capacity > SMALL:
                yield from self._require(capacity, ("set",))

    def _spread(self, count: int, among: int) -> Ints:
        """One number from each of ``count`` equal shares of ``range(among)``."""
        share = among // count
        return share * np.arange(count) + self._rng.integers(share, size=count)

    def _compare(self, capacity: int) -> Orders:
        """Returns the dearest call's cost, in calls to the judge's own tree."""
        yield from self._fill(capacity)
        dearest = 0.0
        for methods in WORKLOADS:
            dearest = max(dearest, (yield from self._require(capacity, methods)))
            memory = []
            for each in (SMALL, capacity):
                done = yield from self._order(each, self._work(each, methods, 1), memory=True)
                memory.append(done.memory)
            if memory[1] - memory[0] > MAX_EXTRA_MEMORY:
                raise TooSlow(methods)
        targets = np.linspace(0, self._trees[capacity][0].total() - 1, 200).round() + 0.5
        yield from self._order(capacity, [["find", targets[:, None].tolist()]])
        return dearest

    def _require(self, capacity: int, methods: tuple[str, ...]) -> Orders:
        """Other work on the machine can only add to a time, so the least of some tries counts."""
        large = np.inf
        for _ in range(TRIES):
            small = yield from self._cost(SMALL, methods)
            large = min(large, (yield from self._cost(capacity, methods)))
            slowness = large / len(methods) / self._own_call
            if large <= MAX_GROWTH * small and slowness <= MAX_SLOWNESS:
                return slowness
            if large > 0.05:
                break
        raise TooSlow(methods)

    def _cost(self, capacity: int, methods: tuple[str, ...]) -> Orders:
        """Seconds for one turn of some methods."""
        turns = 1
        while True:
            seconds = (
                yield from self._order(capacity, self._work(capacity, methods, turns))
            ).seconds
            enough = max(STRETCH, TICKS * self._tick)
            if seconds >= enough or turns > 100_000:
                return seconds / turns
            turns = int(turns * np.clip(1.5 * enough / seconds if seconds > 0 else 8, 2, 16))

    def _work(self, capacity: int, methods: tuple[str, ...], turns: int) -> list[list[Any]]:
        leaves, starts = self._visited[capacity]

        def calls(method: str) -> Any:
            if method == "set":
                chosen = self._rng.choice(leaves, turns).tolist()
                return [*zip(chosen, self._rng.choice(VALUES, turns).tolist(), strict=True)]
            if method == "total":
                return [[]] * turns
            within = self._rng.integers(int(VALUES[0]), size=(turns, 1)) + 0.5
            return (self._rng.choice(starts, (turns, 1)) + within).tolist()

        return [[method, calls(method)] for method in methods]

    def _order(self, capacity: int, work: list[list[Any]], **options: bool) -> Orders:
        done = yield {"on": str(capacity), "work": work, **options}
        self._tick = min(self._tick, done.seconds or np.inf)
        started = time.perf_counter()
        expected = [take_turns(tree, work) for tree in self._trees[capacity]]
        if work[0][0] == "set" and len(work[0][1]) >= IN_USE[LARGE] // 2 and capacity > SMALL:
            seconds = time.perf_counter() - started
            self._own_call = max(seconds / len(work) / len(work[0][1]) / len(expected), 1e-6)
        method, values = work[-1][0], done.values.array
        if method in self._checked and not any(_same(method, values, each) for each in expected):
            raise WrongResult(method, capacity)
        return done


def _same(method: str, values: Any, expected: list[float]) -> bool:
    if values is None or values.shape != (len(expected),):
        return False
    return bool(
        (values == expected if method == "find" else close(values, np.array(expected))).all()
    )


def _read(message: Json) -> tuple[Value, int]:
    if not isinstance(message, dict):
        raise TypeError("expected a message")
    values = Value.read(message["values"]) if "values" in message else Value()
    return values, count(message.get("memory", 0))
