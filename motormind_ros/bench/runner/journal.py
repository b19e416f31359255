"""The finished episodes of a suite that is under way, kept so that it can resume after a kill."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from motormind_ros.core.settings import walk
from motormind_ros.ros.setup import STAND_IN, Setup

VERSION = 2


def deciding(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that differ between two runs of the same experiment, such as ports."""
    incidental = {"stand_in.port", "record.directory", "sim.seed"}
    if STAND_IN in settings["model.name"].split(" + "):
        incidental.add("model.base_url")  # a free port
    return {name: value for name, value in settings.items() if name not in incidental}


def described(setup: Setup) -> dict[str, Any]:
    """The settings that decide a suite's results."""
    values = deciding({name: value for name, value, _ in walk(setup.settings)})
    if setup.without or setup.companions:
        values |= {"without": list(setup.without), "with": list(setup.companions)}
    return values


class Journal:
    """One file for each setup, so episodes that ran under other settings are never mixed in.

    For a graph that somebody else started, `setup` is what that graph says of itself.
    """

    def __init__(
        self, folder: Path, setup: Setup | Sequence[Any], by: Sequence[str] = ("task", "seed")
    ) -> None:
        self.key_of = itemgetter(*by)
        if isinstance(setup, Setup):
            setup = described(setup), setup.rig.model_dump(mode="json")
        identity = json.dumps([VERSION, *setup])
        digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._path = folder / f"unfinished-{digest}.json"
        saved = json.loads(self._path.read_bytes())["episodes"] if self._path.exists() else []
        self.episodes = {self.key_of(each): each for each in saved}

    def add(self, episode: dict[str, Any]) -> None:
        """Keep an episode, in place of any with its key. It is on disk when this returns."""
        self.episodes[self.key_of(episode)] = episode
        self._save()

    def _save(self) -> None:
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps({"version": VERSION, "episodes": [*self.episodes.values()]}))
        draft.replace(self._path)

    def close(self, reported: Sequence[dict[str, Any]] = ()) -> None:
        """Forget these, or all, so that running them again measures again."""
        for episode in reported or [*self.episodes.values()]:
            self.episodes.pop(self.key_of(episode), None)
        if self.episodes:
            self._save()
        else:
            self._path.unlink(missing_ok=True)
