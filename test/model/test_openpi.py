"""The policy's client gives the answer to its own request, in time and well formed, or fails."""

import asyncio
import contextlib
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.policy import pack, policy_server
from support.xarm import in_real_time

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.observations import Mount, View
from motormind_ros.core.policy.mapping import load_mapping
from motormind_ros.core.policy.request import PolicyRequest
from motormind_ros.core.rig import load_rig
from motormind_ros.core.settings.policy import PolicySettings
from motormind_ros.doctor.policy import check_policy
from motormind_ros.model.openpi import wire
from motormind_ros.model.openpi.client import PolicyClient

RIG = load_rig(Path(__file__).parents[2] / "config/rig.libero.yaml")
LIBERO = load_mapping("libero", RIG)
KEY = "sk-very-secret-123"


def asking(prompt="0"):
    return PolicyRequest({}, {"observation/state": (0.5,)}, {"prompt": prompt})


def echo(observation):
    return pack({"actions": np.full((10, 7), float(observation["prompt"]), np.float32)})


@contextlib.asynccontextmanager
async def client_of(answer, timeout_s=20, mapping=LIBERO, **options):
    async with policy_server(answer, **options) as url:
        settings = PolicySettings(url=url, mapping="libero", timeout_s=timeout_s)
        with contextlib.closing(PolicyClient(settings, mapping)) as client:
            yield client


@pytest.mark.parametrize("name", ["libero", "droid"])
@in_real_time
async def test_the_server_gets_its_keys_and_pictures_as_the_mapping_says(name):
    pixels = np.zeros((120, 160, 3), np.uint8)
    pixels[:, :80, 0], pixels[:, 80:, 2] = 250, 250  # red on the left, and blue on the right
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
    mapping, seen = load_mapping(name, RIG), []
    key = next(iter(mapping.images))

    async def answer(socket, observation):
        seen.append(observation)
        await socket.send(pack({"actions": np.ones((15, mapping.action_size)), "state": 1}))

    view = View("agentview", Mount.FIXED, 160, 120, file.getvalue())
    async with client_of(answer, mapping=mapping) as client:
        chunk = await client.infer(PolicyRequest({key: view}, {"s": (0.5, 2)}, {"prompt": "é"}))
    assert chunk.actions == ((1.0,) * mapping.action_size,) * mapping.actions.run
    image = seen[0][key]
    assert (image.shape, image.dtype, seen[0]["prompt"]) == ((224, 224, 3), np.uint8, "é")
    assert seen[0]["s"].tolist() == [0.5, 2]
    left, top = image[112, 20].argmax(), image[5, 20].max()
    assert (left, top > 200) == ((2, True) if name == "libero" else (0, False))


@pytest.mark.parametrize("how", ["timeout", "cancelled", "twice"])
@in_real_time
async def test_the_reply_to_one_request_is_never_taken_for_that_to_the_next(how):
    heard, go_on = asyncio.Event(), asyncio.Event()

    async def answer(socket, observation):
        if observation["prompt"] == "1":
            heard.set()
            await (socket.send(echo(observation)) if how == "twice" else go_on.wait())
        await socket.send(echo(observation))

    async with client_of(answer, timeout_s=0.5 if how == "timeout" else 20) as client:
        first = asyncio.ensure_future(client.infer(asking("1")))
        await heard.wait()
        if how == "cancelled":
            first.cancel()
        await asyncio.wait([first])
        go_on.set()
        await asyncio.sleep(0.05)
        assert how != "timeout" or first.exception().code == Code.MODEL_TIMEOUT
        assert (await client.infer(asking("2"))).actions[0][0] == 2


def array(data=bytes(28), dtype="<f4", shape=(1, 7)):
    return pack(
        {"actions": {b"__ndarray__": True, b"data": data, b"dtype": dtype, b"shape": shape}}
    )


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        (b"\xc1", "not msgpack"),
        (b"\x91" * 5000, "not msgpack"),
        (pack([1]), "not a map"),
        (pack({"action": 1}), "no 'actions'; its keys are ['action']"),
        (pack({"actions": np.zeros((10, 8))}), "shape (10, 8), and the mapping needs (steps, 7)"),
        (pack({"actions": np.zeros((0, 7))}), "shape (0, 7)"),
        (pack({"actions": np.zeros((1, 10, 7))}), "shape (1, 10, 7)"),
        (pack({"actions": [[0.0] * 7] * 9 + [[np.nan] * 7]}), "not finite"),
        (pack({"actions": np.full((5, 7), 1e300)}), "not finite"),
        (pack({"actions": [[0] * 7, [0]]}), "no array"),
        (pack({"actions": [["1"] * 7]}), "no array"),
        (pack({"actions": None}), "no array"),
        (array(dtype="|O"), "no array"),
        (array(data=bytes(27)), "no array"),
        (array(shape=(-1, 7)), "no array"),
        (array(shape=(2**40, 7)), "no array"),
        (array(shape="x"), "no array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_reply_gives_no_actions(reply, says):
    with pytest.raises(MotorMindError) as caught:
        wire.chunk_in(wire.unpacked(reply), LIBERO)
    assert (caught.value.code, says in caught.value.message) == (Code.MODEL_REPLY, True)


def test_a_damaged_reply_is_refused_or_has_only_finite_numbers():
    whole, chance = bytearray(echo({"prompt": "1"})), np.random.default_rng(0)
    for _ in range(2000):
        damaged = whole.copy()
        damaged[chance.integers(len(whole))] = chance.integers(256)
        with contextlib.suppress(MotorMindError):
            assert np.isfinite(wire.chunk_in(wire.unpacked(bytes(damaged)), LIBERO).actions).all()


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        (f"Traceback:\n  File x\nKeyError: \x1b[2J{KEY}\n", "failed: KeyError:  [2J(key)"),
        (bytes(2**20 + 1), "sent over 1 MiB"),
        (None, "closed the connection"),
    ],
    ids=["traceback", "huge", "closed"],
)
@in_real_time
async def test_a_failing_server_is_named_and_its_key_is_not(reply, says, monkeypatch):
    monkeypatch.setenv("MOTORMIND_POLICY_KEY", KEY)

    async def answer(socket, observation):
        assert socket.request.headers["Authorization"] == f"Api-Key {KEY}"
        if observation["prompt"] == "2":
            await socket.send(echo(observation))
        else:
            await (socket.close() if reply is None else socket.send(reply))

    async with client_of(answer) as client:
        with pytest.raises(MotorMindError) as caught:
            await client.infer(asking())
        assert says in caught.value.message
        assert (await client.infer(asking("2"))).actions[0][0] == 2


@pytest.mark.parametrize(("status", "code"), [(401, Code.MODEL_KEY), (302, Code.MODEL_UNREACHABLE)])
@in_real_time
async def test_a_refusal_or_redirection_is_not_followed(status, code):
    paths = []

    def refuse(socket, request):
        paths.append(request.path)
        response = socket.respond(status, "no")
        response.headers["Location"] = "/elsewhere"
        return response

    async with client_of(None, process_request=refuse) as client:
        with pytest.raises(MotorMindError) as caught:
            await client.infer(asking())
    assert (caught.value.code, paths) == (code, ["/"])


@pytest.mark.parametrize(("size", "status"), [(7, "ok"), (8, "failed")])
@in_real_time
async def test_doctor_tries_the_mapping_on_the_server(size, status):
    async def answer(socket, _):
        await socket.send(pack({"actions": np.zeros((10, size))}))

    async with policy_server(answer) as url:
        (finding,) = await check_policy(PolicySettings(url=url, mapping="libero"), RIG)
    assert finding.status == status
