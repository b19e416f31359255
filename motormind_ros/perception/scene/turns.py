"""How far the jaws have turned each object about z in one mission, over all their grips of it."""

from dataclasses import dataclass, field

from motormind_ros.core.geometry import Pose
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.scene.robot_geometry import Load
from motormind_ros.perception.tracking.matching import coincide


@dataclass
class Turns:
    """An object is known again by its phrase or, as a new plan may rename it, by where it lies."""

    payload_rad: float = 0.0  # anticlockwise
    _last: tuple[Load, Pose] | None = None  # the payload and the TCP, in the arm's latest state
    _released: list[tuple[str, Solid, float]] = field(default_factory=list)

    def take(self, phrase: str, solid: Solid) -> None:
        """The jaws have closed on this object."""
        self.payload_rad = self.of(phrase, solid) or 0.0

    @property
    def releases(self) -> int:
        """How often the jaws have let go so far."""
        return len(self._released)

    def of(self, phrase: str, solid: Solid, among: slice = slice(None)) -> float | None:
        """An object's whole turn, as of the last of these releases that was its own, if any was."""
        released = self._released[among]
        own = [turn for name, at, turn in released if name == phrase or coincide(at, solid)]
        return own[-1] if own else None

    def carry(self, load: Load, tcp: Pose) -> None:
        """Call this with each state of the arm that has a payload."""
        if self._last:
            self.payload_rad += float(self._last[1].offset_to(tcp)[1][2])
        self._last = load, tcp

    def let_go(self) -> None:
        """The jaws are empty again."""
        if self._last:
            load, tcp = self._last
            self._released.append((load.phrase, load.in_base(tcp), self.payload_rad))
        self.payload_rad, self._last = 0.0, None
