"""Fills the templates. Every value is escaped, and pictures stream through one at a time."""

import base64
import hashlib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2

from motormind_ros.core import formatting
from motormind_ros.core.asking import ModelCall, Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.observations import Observation, Survey
from motormind_ros.core.plan import Plan
from motormind_ros.episodes import failure_attribution, usage
from motormind_ros.episodes.captioned_video import CaptionedVideo, write_video
from motormind_ros.episodes.collection import Trial
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.export import summary
from motormind_ros.episodes.incidents.incident import incidents
from motormind_ros.episodes.motions import motions
from motormind_ros.episodes.overlay import COLOURS
from motormind_ros.episodes.report.incident_stills import shown_incident
from motormind_ros.episodes.report.stills import box_convention, call_stills, survey_stills
from motormind_ros.episodes.report.story import story
from motormind_ros.episodes.report.timeline import lanes
from motormind_ros.ros.setup import STAND_IN

_FILM_WIDTH = 512
_FILM_RATE_HZ = 4.0
_MAX_FILM_S = 150.0  # a longer mission plays faster


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


@cache
def _templates() -> jinja2.Environment:
    here = files(__package__)
    script = here.joinpath("mission.js").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: here.joinpath(name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = _base64
    environment.globals |= {
        "words": formatting,
        "colours": COLOURS,
        "script": script,
        "script_hash": _base64(hashlib.sha256(script.encode()).digest()),
    }
    return environment


def _render(template: str, out: Path, **values: Any) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(_templates().get_template(template).generate(values))


def write_mission(episode: Episode, trial: Trial, out: Path) -> None:
    """One HTML file at `out`, with the mission's pictures and video inside it."""
    speed = max(1.0, episode.duration_s / _MAX_FILM_S)
    video, no_video = b"", ""
    with tempfile.TemporaryDirectory() as folder:
        try:
            file = Path(folder, "film.webm")
            write_video(
                CaptionedVideo(episode, _FILM_WIDTH, True), file, "VP80", _FILM_RATE_HZ, speed
            )
            video = file.read_bytes()
        except MotorMindError as error:
            no_video = error.message
    convention = box_convention(episode)
    observations = {each.id: each for each in episode.values(Observation)}
    calls = [(each, call_stills(each.value, convention)) for each in episode.of(ModelCall)]
    surveys = [
        (each, survey_stills(episode, each.value, observations.get(each.value.observation_id)))
        for each in episode.of(Survey)
    ]
    shown = {still.view.jpeg for _, stills in [*calls, *surveys] for still in stills}
    clues = failure_attribution.clues(episode, trial.truth)
    linked = {each.link: each for each in incidents(episode)}
    standing = (linked[each.link] for each in clues if each.weight and each.link in linked)
    incident = next((shown_incident(episode, each) for each in standing), None)
    if incident:
        shown |= {still.view.jpeg for still, _ in incident.stills} - incident.pictures.keys()
    _render(
        "mission.html",
        out,
        episode=episode,
        trial=trial,
        incident=incident,
        clues=clues,
        culprit=failure_attribution.culprit(clues),
        parts=list(failure_attribution.Part),
        video=video,
        no_video=no_video,
        speed=speed,
        lanes=lanes(episode),
        motions=motions(episode),
        max_shortfall_m=failure_attribution.MAX_SHORTFALL_M,
        calls=calls,
        located=[
            (number, call, stills[0])
            for number, (call, stills) in enumerate(calls, 1)
            if call.value.role is Role.LOCATOR and stills
        ],
        surveys=surveys,
        plans=episode.of(Plan),
        story=story(episode),
        shares=usage.time_shares(episode),
        roles=usage.usage_by_role(episode),
        total=usage.usage(episode.values(ModelCall)),
        pictures=chain(episode.pictures(shown), incident.pictures.items() if incident else ()),
    )


def write_index(
    trials: Iterable[Trial], results: dict[str, Any], out: Path, wrote: Callable[[Trial], None]
) -> None:
    """The index at `out`, and beside it the folder `reports` with a page for each mission."""
    rows = []
    for trial in trials:
        page = f"reports/{trial.name}.html" if trial.episode else ""
        if trial.episode:
            write_mission(trial.episode, trial, out.parent / page)
        rows.append({**summary(trial), "name": trial.name, "page": page})
        wrote(trial)
    _render(
        "index.html",
        out,
        rows=rows,
        results=results,
        stand_in=any(STAND_IN in str(each.get("model")).split(" + ") for each in [results, *rows]),
        outcomes=Counter(str(row["outcome"]) for row in rows if "outcome" in row).most_common(),
        faults=Counter(row["at_fault"] for row in rows if row.get("at_fault")).most_common(),
    )
