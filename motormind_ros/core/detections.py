"""What outside detectors offered for a view. These mirror the messages of the same names."""

from dataclasses import dataclass, field

from motormind_ros.core.values import Failure, Ids


@dataclass(frozen=True)
class Detected:
    label: str
    score: float
    box: tuple[float, ...]


@dataclass(frozen=True)
class Detections:
    ids: Ids
    camera: str
    arrival_s: float
    objects: tuple[Detected, ...] = ()
    failure: Failure = field(default_factory=Failure)
