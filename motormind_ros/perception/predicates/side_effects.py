"""Side effects: which objects that the task does not name have moved, or entered a receiver."""

from collections.abc import Mapping

from motormind_ros.core.formatting import mm, position_words
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import EffectKind, SideEffect
from motormind_ros.core.plan import Relation
from motormind_ros.core.values import Truth
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.predicates.bystanders import ObjectLocations
from motormind_ros.perception.predicates.relations import may_be_outside_wall, relate
from motormind_ros.perception.tracking.inventory import LEAST_MOVE_M
from motormind_ros.perception.tracking.matching import coincide
from motormind_ros.perception.tracking.reacquisition import TrackStatus
from motormind_ros.perception.tracking.tracks import Track, key

_TOPPLED = 0.75  # of the height that it had
_WORDS = {True: "in", False: "on", None: "in or on"}  # by whether the receiver is hollow
_FLOOR_M = 0.01  # what reaches lower than this may lie under the receiver
_RIDING_M = 0.02  # what lies in a carried container shifts by less within it


def side_effects(
    where: ObjectLocations,
    receivers: Mapping[str, str],
    time_s: float,
    near_m: float,
) -> list[SideEffect]:
    """One for each such object. `receivers` are the requirements' phrases, by their keys."""
    named = {name: each.track for name, each in where.named.items()}
    effects, told = [], list[Solid]()
    for phrase, followed in where.found.items():
        track, origin = followed.track, where.origins.get(phrase)
        solid = track.solid_at(time_s)
        if any(coincide(solid, each) for each in told):  # two phrases for one object
            continue
        motion = _motion(origin, solid) if origin else "was not there at the start"
        is_new = track.first is None or (origin is not None and bool(motion))
        # One that the robot let go behind a wall is there, though no camera shows it.
        shown = followed.status is not TrackStatus.HIDDEN or track.located.method == "carried"
        within = [
            receiver
            for name, receiver in receivers.items()
            if is_new and shown and name in named and not track.is_moving
            if _is_in(track, named[name], time_s, near_m)
            and not _came_along(origin, solid, name, named, where.origins, time_s)
        ]
        if within:
            word = _WORDS[named[key(within[0])].located.solid.hollow]
            text = f"'{phrase}' {motion}, and is now {word} '{within[0]}'"
            effects.append(SideEffect(EffectKind.IN_RECEIVER, phrase, within[0], text))
        elif origin and motion:
            effects.append(SideEffect(EffectKind.MOVED, phrase, "", f"'{phrase}' {motion}"))
        told.append(solid)
    for phrase, track in where.missing.items():
        was = position_words(track.located.solid.xy)
        text = f"'{phrase}' has left its place at {was}, and no camera finds it"
        effects.append(SideEffect(EffectKind.MOVED, phrase, "", text))
    return effects


def _motion(origin: Solid, solid: Solid) -> str:
    """How the object has moved, in words; empty if it has not."""
    apart_m = length(solid.xy - origin.xy)
    lower = solid.height < _TOPPLED * origin.height and solid.top < origin.top - LEAST_MOVE_M
    if lower and solid.length > origin.length + LEAST_MOVE_M:
        return f"has toppled, {mm(apart_m)} from where it stood"
    return f"has moved by {mm(apart_m)}" if apart_m >= LEAST_MOVE_M else ""


def _is_in(track: Track, receiver: Track, time_s: float, near_m: float) -> bool:
    thing, base = track.located_at(time_s), receiver.located_at(time_s)
    own, edge = thing.solid, base.solid
    well_inside = edge.outside_by(own.xy) < -max(min(own.width, edge.width / 2) / 2, thing.error_m)
    if edge.hollow and thing.measured and well_inside and own.underside > edge.underside + _FLOOR_M:
        return True  # also on top of what else is in it
    if edge.hollow and not track.moved and may_be_outside_wall(own, edge):
        return False
    relations = Relation.IN, Relation.ON
    return any(relate(thing, each, base, near_m)[0] is Truth.TRUE for each in relations)


def _came_along(
    origin: Solid | None,
    solid: Solid,
    receiver: str,
    named: Mapping[str, Track],
    origins: Mapping[str, Solid],
    time_s: float,
) -> bool:
    """Whether it lay in the receiver at the start, or still lies in the container that it did."""
    if origin is None:
        return False
    if origins.get(receiver, named[receiver].solid_at(time_s)).outside_by(origin.xy) < 0:
        return True
    return any(
        then.hollow
        and then.outside_by(origin.xy) < 0
        and track.solid_at(time_s).outside_by(solid.xy) < 0
        and abs((solid.top - track.located.solid.top) - (origin.top - then.top)) < _RIDING_M
        for name, track in named.items()
        if (then := origins.get(name))
    )
