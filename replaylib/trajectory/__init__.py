"""A buffer for real agents, which stores each step once and builds the rest when it samples."""

from replaylib.trajectory.batches import Sequences, Transitions
from replaylib.trajectory.buffer import TrajectoryBuffer
from replaylib.trajectory.hindsight import Hindsight

__all__ = ["Hindsight", "Sequences", "TrajectoryBuffer", "Transitions"]
