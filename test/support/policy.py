"""A policy server on loopback, and a scripted policy that picks and places by given positions."""

import contextlib

import msgpack
import numpy as np
from websockets.asyncio.server import serve

DELTAS = {
    "version": 1,
    "joints": 6,
    "state": {"state": ["position"]},
    "actions": {
        "kind": "delta_pose",
        "rate_hz": 20,
        "run": 10,
        "scale_m": 0.0131,
        "scale_rad": 0.1,
        "gripper": {"open": -1, "closed": 1},
    },
}


def pack(fields):
    def array(value):
        described = {b"dtype": value.dtype.str, b"shape": value.shape}
        return {b"__ndarray__": True, b"data": value.tobytes(), **described}

    return msgpack.packb(fields, default=array)


def unpack(data):
    def array(fields):
        if b"__ndarray__" not in fields:
            return fields
        return np.frombuffer(fields[b"data"], fields[b"dtype"]).reshape(fields[b"shape"])

    return msgpack.unpackb(data, object_hook=array)


@contextlib.asynccontextmanager
async def policy_server(answer, **options):
    """Gives its URL. `await answer(socket, observation)` sends whatever the test wants."""

    async def handle(socket):
        with contextlib.suppress(Exception):
            await socket.send(pack({}))
            async for message in socket:
                await answer(socket, unpack(message))

    async with serve(handle, "127.0.0.1", 0, max_size=None, **options) as server:
        yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def towards(position_m, goal_m, jaws, step_m, scale_m, count):
    """Delta-pose actions along the straight way, which rest once they are there."""
    way_m = np.subtract(goal_m, position_m)
    distance_m = max(np.linalg.norm(way_m), 1e-9)
    shares = np.minimum(np.arange(count + 1) * step_m / distance_m, 1.0)
    actions = np.zeros((count, 7))
    actions[:, :3], actions[:, 6] = np.diff(shares)[:, None] * way_m / scale_m, jaws
    return actions


class Route:
    """Goes through (position, jaws) pairs, and sets the jaws at each. -1 is open, and 1 closed."""

    def __init__(self, stops, step_m=0.01, scale_m=0.0131, count=10, near_m=0.003):
        self.stops, self._jaws, self._near_m = list(stops), -1, near_m
        self._pace = step_m, scale_m, count

    def actions(self, position_m):
        while self.stops and np.linalg.norm(position_m - self.stops[0][0]) < self._near_m:
            before, self._jaws = self._jaws, self.stops.pop(0)[1]
            if before != self._jaws:
                return towards(position_m, position_m, self._jaws, *self._pace)
        goal_m = self.stops[0][0] if self.stops else position_m
        return towards(position_m, goal_m, self._jaws, *self._pace)
