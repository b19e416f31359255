"""The program that runs RoboMME, under the interpreter that `robomme.python` names.

It imports no ROS and nothing else of this package. Its one argument is the file descriptor of a
socket, on which it answers requests until that closes. A message is a JSON object, then the bytes
of its arrays. Positions are metres in the arm's base frame.
"""

import inspect
import json
import socket
import struct
import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

MAX_STEPS = 1300  # the benchmark's limit for an episode
STEP_S = 0.05
ONGOING = "ongoing"

_CAMERAS = {"front": "base_camera", "wrist": "hand_camera"}
_UNRECORDED = "NO RECORD"  # the subgoal of the steps that the benchmark cuts from a demonstration
_SCENERY = ("table-workspace", "ground", "highlight_", "position_highlight_")
_UNMOVED = 5e-4  # metres, and a quaternion's parts: less than half a pixel
_LENGTH = struct.Struct("!I")
_LONGEST_HEADER = 2**22

Message = dict[str, Any]


def send(link: socket.socket, message: Message) -> None:
    """Its values are arrays, or what JSON can hold."""
    arrays = {key: each for key, each in message.items() if isinstance(each, np.ndarray)}
    plain = {key: each for key, each in message.items() if key not in arrays}
    layout = {key: [each.dtype.str, each.shape] for key, each in arrays.items()}
    header = json.dumps([plain, layout]).encode()
    link.sendall(_LENGTH.pack(len(header)) + header)
    for each in arrays.values():
        link.sendall(each.tobytes())


def receive(link: socket.socket) -> Message:
    """Raises `EOFError` if the other end has closed, and `ValueError` for what is no message."""
    (size,) = _LENGTH.unpack(_read(link, _LENGTH.size))
    if size > _LONGEST_HEADER:
        raise ValueError(f"a header of {size} bytes")
    plain, layout = json.loads(_read(link, size))
    for key, (dtype, shape) in layout.items():
        data = _read(link, int(np.prod(shape)) * np.dtype(dtype).itemsize)
        plain[key] = np.frombuffer(data, dtype).reshape(shape)
    return dict(plain)


def _read(link: socket.socket, size: int) -> bytearray:
    data, done = bytearray(size), 0
    while done < size:
        if not (count := link.recv_into(memoryview(data)[done:])):
            raise EOFError
        done += count
    return data


class Benchmark:
    """One episode at a time. Each public method is a request."""

    def __init__(self) -> None:
        import robomme.robomme_env  # noqa: F401  (registers the tasks)
        from robomme.env_record_wrapper import BenchmarkEnvBuilder

        _complete_the_stick_robot()
        self._builder = BenchmarkEnvBuilder
        self._env: Any = None
        self._demonstration: list[Any] = []

    def reset(self, task: str, split: str, episode: int, size_px: int, stride: int) -> Message:
        """Every `stride`-th step of the demonstration is drawn; with 0, none."""
        import gymnasium

        builder = self._builder(task, split, "joint_angle", max_steps=MAX_STEPS)
        if builder.resolve_episode(episode)[0] is None:  # it would make up a scene
            raise LookupError(f"{task} has no episode {episode} in the split {split}")
        if self._env is not None:
            self._env.close()
        # The builder has no option for the cameras. Its own shaders leave plain colours unshaded.
        cameras = {"width": size_px, "height": size_px, "shader_pack": "default"}
        self._stride, self._count, self._seen = 0, 0, dict[str, Any]()
        with patch.object(gymnasium, "make", partial(self._make, gymnasium.make, cameras)):
            self._env = builder.make_env_for_episode(episode)
        self._stride = stride
        frames, info = self._env.reset()
        self._stride, self._status = 0, ONGOING
        self._demonstration = [each for each in frames["front_rgb_list"][:-1] if each.size > 3]
        self._frame_rate_hz = 1 / (STEP_S * max(stride, 1))
        self._first_step = int(self._world.elapsed_steps)
        return {"instruction": info["task_goal"][0], **self._state()}

    def _make(self, make: Callable[..., Any], cameras: Message, task: str, **options: Any) -> Any:
        from mani_skill.envs.sapien_env import BaseEnv

        BaseEnv._get_obs_sensor_data = lambda *_: self._observed()
        BaseEnv.get_sensor_params = lambda _: {}
        env = make(task, sensor_configs=cameras, **options)
        self._world = env.unwrapped
        return env

    def _observed(self) -> Message:
        """In place of the pictures that ManiSkill draws at every step: one pixel."""
        import torch

        blank = {"rgb": torch.zeros((1, 1, 1, 3), dtype=torch.uint8)}
        seen = dict.fromkeys(_CAMERAS.values(), blank)
        if self._stride and getattr(self._world, "current_task_name", "") != _UNRECORDED:
            if self._count % self._stride == 0:
                if self._has_changed("demonstration"):
                    self._last = self._drawn("front", depth=False, segmentation=False)
                seen["base_camera"] = self._last
            self._count += 1
        return seen

    def _drawn(self, camera: str, **layers: bool) -> Message:
        self._world.scene.update_render(update_human_render_cameras=False)
        sensor = self._world.scene.sensors[_CAMERAS[camera]]
        sensor.capture()
        return dict(sensor.get_obs(rgb=True, position=False, **layers))

    def step(self, action: list[float]) -> Message:
        """Seven joint angles, and the jaws from -1 to 1. The first verdict stands."""
        if self._status != ONGOING:  # the benchmark's wrapper would now take each step twice
            self._world.step(np.array(action[: self._world.action_space.shape[-1]]))
            return self._state()
        info = self._env.step(np.array(action))[-1]
        if info["status"] == "error":
            raise RuntimeError(info["error_message"])
        self._status = info["status"]
        return self._state()

    def _state(self) -> Message:
        return {"positions": self._world.agent.robot.get_qpos()[0].tolist(), "status": self._status}

    def draw(self, camera: str, labelled: bool) -> Message:
        """Colour, depth in millimetres and, if `labelled`, the id that each pixel shows.

        Nothing if the camera's last picture still holds.
        """
        if not self._has_changed(camera):
            return {}
        drawn = self._drawn(camera, depth=True, segmentation=labelled)
        arrays = {name: each[0].cpu().numpy().squeeze() for name, each in drawn.items()}
        return {key: each if key == "rgb" else each.astype("int16") for key, each in arrays.items()}

    def _has_changed(self, camera: str) -> bool:
        """Whether anything has moved since this was last true for that camera."""
        poses = (each.pose for each in self._world.scene.sub_scenes[0].entities)
        now, then = np.array([[*each.p, *each.q] for each in poses]), self._seen.get(camera)
        if then is not None and then.shape == now.shape and np.abs(now - then).max() < _UNMOVED:
            return False
        self._seen[camera] = now
        return True

    def demonstrate(self, path: str) -> Message:
        """Write the frames that `reset` drew as a video."""
        import cv2

        if not self._demonstration:
            return {"written": False}
        size = self._demonstration[0].shape[1::-1]
        video = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), self._frame_rate_hz, size)
        if not video.isOpened():
            raise OSError(f"cannot write {path}: give an .mp4 in a folder that exists")
        for frame in self._demonstration:
            video.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        video.release()
        return {"written": True}

    def oracle(self) -> Message:
        """The benchmark's own subgoals, and every object. Only the stand-in is told these."""
        world, bodies = self._world, {}
        base = world.agent.robot.pose.p[0]
        for number, body in world.segmentation_id_map.items():
            if (name := self._name(body)) and not name.startswith(_SCENERY):
                held = hasattr(world.agent, "finger1_link") and bool(world.agent.is_grasping(body))
                position = (body.pose.p[0] - base).tolist()
                bodies[name] = {"id": int(number), "at": position, "held": held}
        subgoals = [
            {"text": each["name"], "about": self._names(each.get("segment"))}
            for each in world.task_list
            if not each["demonstration"]
        ]
        shuffles = getattr(world, "swap_schedule", ())
        return {
            "bodies": bodies,
            "subgoals": subgoals,
            "done": world.timestep - len(world.task_list) + len(subgoals),
            # What the subgoals leave unsaid: where the stick goes, and how long to wait.
            "path": self._names(getattr(world, "selected_buttons", None)),
            "press_s": (getattr(world, "steps_press", 0) - self._first_step) * STEP_S,
            "shuffled_s": (shuffles[-1][-1] - self._first_step) * STEP_S if shuffles else 0.0,
        }

    def _names(self, bodies: Any) -> list[str]:
        return [self._name(e) for e in (bodies if isinstance(bodies, list) else [bodies]) if e]

    def _name(self, body: Any) -> str:
        """`whole/link` for a part of a button or a peg. The robot's links have none."""
        if (whole := getattr(body, "articulation", None)) is None:
            return str(body.name)
        return "" if whole is self._world.agent.robot else f"{whole.name}/{body.name}"


def _complete_the_stick_robot() -> None:
    """ManiSkill's release lacks two things that the fork which RoboMME pins has."""
    import sapien
    from mani_skill.agents.robots.panda.panda_stick import PandaStick
    from mani_skill.examples.motionplanning.panda import motionplanner_stick
    from mani_skill.sensors.camera import CameraConfig

    def wrist_camera(robot: Any) -> list[Any]:
        pose = sapien.Pose([0.0465, -0.02, 0.036], [0, 0.5**0.5, 0, 0.5**0.5])  # as on the gripper
        hand = robot.robot.links_map["panda_hand"]
        return [CameraConfig("hand_camera", pose, 256, 256, np.pi / 2, 0.01, 100, mount=hand)]

    PandaStick._sensor_configs = property(wrist_camera)
    solver = motionplanner_stick.PandaStickMotionPlanningSolver
    base, unknown = solver.__base__, "visualize_target_grasp_pose"
    if base is not object and unknown not in inspect.signature(base).parameters:

        def start(self: Any, env: Any, **options: Any) -> None:
            base.__init__(self, env, **{key: v for key, v in options.items() if key != unknown})

        solver.__init__ = start


def serve(link: socket.socket, make: Callable[[], Any]) -> None:
    """Answer each request with the method that it names, or with `error`."""
    benchmark = None
    while True:
        try:
            request = receive(link)
        except (EOFError, ConnectionError):
            return
        try:
            benchmark = benchmark or make()
            reply = getattr(benchmark, request.pop("call"))(**request)
        except Exception as error:
            traceback.print_exc()
            reply = {"error": f"{type(error).__name__}: {error}", "started": bool(benchmark)}
        send(link, reply)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), Benchmark)
