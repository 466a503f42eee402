"""An annotated scan, and what may be wrong with it."""

from dataclasses import dataclass

import numpy as np

from .image import ImageSource
from .landmarks import Landmarks, Position, State, as_array


@dataclass(frozen=True)
class Case:
    """A scan and its points. Cases used together have the same labels in the same order.

    Attributes:
        subject: Cases with the same subject stay in one fold; None is a subject of its own.
    """

    name: str
    image: ImageSource
    landmarks: Landmarks
    subject: str | None = None

    @property
    def training_positions(self) -> np.ndarray:
        """Positions that a person placed or accepted; NaN for the others."""
        return self._positions_except(State.PREDICTED)

    @property
    def true_positions(self) -> np.ndarray:
        """Positions that a person placed: accepting a prediction is no measure of its error."""
        return self._positions_except(State.PREDICTED, State.CONFIRMED)

    def _positions_except(self, *states: State) -> np.ndarray:
        return as_array(None if p.state in states else p.position for p in self.landmarks)


@dataclass(frozen=True)
class Finding:
    """A suspected annotation mistake.

    Attributes:
        labels: The points concerned; empty if it is the whole case.
        expected_lps: Where the first of them would be expected, if that is known.
        mistake: False for a remark that asks for no correction.
    """

    case: str
    labels: tuple[str, ...]
    message: str
    expected_lps: Position | None = None
    mistake: bool = True

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.case, ", ".join(self.labels), self.message)))
