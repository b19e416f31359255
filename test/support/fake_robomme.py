"""A worker with no RoboMME behind it: a Panda over a bare table, which logs its calls."""

import json
import math
import os
import socket
import sys
import time

import numpy as np

from motormind_ros.sim.robomme import worker

INSTRUCTION = "wait a while"
_COVERED = 1 - math.exp(-0.5)


def interpreter(folder, **script):
    """A program to give as `robomme.python`. `script` is for `FakeBenchmark`."""
    path, script = folder / "python", json.dumps({"log": str(folder / "calls"), **script})
    path.write_text(f"#!/bin/sh\nexec {sys.executable} {__file__} '{script}' \"$3\"\n")
    path.chmod(0o755)
    return path


def calls(folder):
    return [json.loads(line) for line in (folder / "calls").read_text().splitlines()]


class FakeBenchmark:
    """`verdict` comes at the step `at`. `trouble` comes with the first step."""

    def __init__(self, log, verdict="ongoing", at=0, trouble=""):
        self._log, self._verdict, self._at, self._trouble = log, verdict, at, trouble

    def _note(self, call, **arguments):
        with open(self._log, "a") as log:
            print(json.dumps({"call": call, **arguments}), file=log)

    def reset(self, task, split, episode, size_px, stride):
        self._note("reset", task=task, split=split, episode=episode, stride=stride)
        self._size, self._steps = size_px, 0
        self._positions = np.array([0, 0, 0, -math.pi / 2, 0, math.pi / 2, math.pi / 4, 0.04, 0.04])
        return {"instruction": INSTRUCTION, **self._state()}

    def step(self, action):
        self._note("step")
        print("the planner prints this", flush=True)
        if self._trouble == "die":
            os._exit(7)
        if self._trouble == "hang":
            time.sleep(60)
        if self._trouble == "raise":
            raise RuntimeError("the scene is broken")
        finger = np.interp(action[7], [-1, 1], [-0.01, 0.04])
        self._positions += _COVERED * ([*action[:7], finger, finger] - self._positions)
        self._positions[7:] = self._positions[7:].clip(0)
        self._steps += 1
        return self._state()

    def _state(self):
        status = self._verdict if self._steps >= self._at else "ongoing"
        return {"positions": self._positions.tolist(), "status": status}

    def draw(self, camera, labelled):
        self._note("draw", camera=camera, labelled=labelled, step=self._steps)
        size = self._size
        down = np.tile(((np.arange(size) + 0.5) / (size / 2) - 1)[:, None], size)
        depth_mm = 400 / (0.8944 + 0.4472 * down) if camera == "front" else 0 * down + 588
        drawn = {"rgb": np.full((size, size, 3), 120, np.uint8), "depth": depth_mm.astype("int16")}
        return drawn | ({"segmentation": np.zeros((size, size), "int16")} if labelled else {})

    def oracle(self):
        self._note("oracle")
        subgoals = [{"text": "a hint", "about": []}]
        told = {"bodies": {}, "subgoals": subgoals, "done": 0, "path": []}
        return told | {"press_s": 0.0, "shuffled_s": 0.0}


if __name__ == "__main__":
    link = socket.socket(fileno=int(sys.argv[2]))
    worker.serve(link, lambda: FakeBenchmark(**json.loads(sys.argv[1])))
