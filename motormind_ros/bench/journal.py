"""The finished episodes of a suite that is under way, kept so that it can resume after a kill."""

import hashlib
import json
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from motormind_ros.core.settings import walk
from motormind_ros.nodes.graph import STAND_IN, Setup

VERSION = 2


def described(setup: Setup) -> dict[str, Any]:
    """The settings that decide a suite's results."""
    values = {name: value for name, value, _ in walk(setup.settings)}
    del values["stand_in.port"], values["record.directory"], values["sim.seed"]
    if values["model.name"] == STAND_IN:
        del values["model.base_url"]  # a free port
    if setup.without or setup.companions:
        values |= {"without": list(setup.without), "with": list(setup.companions)}
    return values


class Journal:
    """One file for each setup, so episodes that ran under other settings are never mixed in."""

    def __init__(self, folder: Path, setup: Setup, by: Sequence[str] = ("task", "seed")) -> None:
        self.key_of = itemgetter(*by)
        identity = json.dumps([VERSION, described(setup), setup.rig.model_dump(mode="json")])
        digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._path = folder / f"unfinished-{digest}.json"
        saved = json.loads(self._path.read_bytes())["episodes"] if self._path.exists() else []
        self.episodes = {self.key_of(each): each for each in saved}

    def add(self, episode: dict[str, Any]) -> None:
        self.episodes[self.key_of(episode)] = episode
        self._save()

    def _save(self) -> None:
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps({"version": VERSION, "episodes": [*self.episodes.values()]}))
        draft.replace(self._path)

    def close(self, reported: Sequence[dict[str, Any]] = ()) -> None:
        """Forget these, or all, so that running them again measures again."""
        for episode in reported or [*self.episodes.values()]:
            del self.episodes[self.key_of(episode)]
        if self.episodes:
            self._save()
        else:
            self._path.unlink(missing_ok=True)
