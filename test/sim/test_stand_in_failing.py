"""Each fault of the stand-in's server reaches the model client as a real server's would."""

import pytest
from support.logic import in_loop

from motormind_ros.core.asking import Reply, Request, Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids
from motormind_ros.model.client import ModelClient
from motormind_ros.sim.stand_in.server import StandInServer


class Anything(Reply):
    text: str


@pytest.mark.parametrize(
    ("fault", "timeout_s", "code"),
    [
        ("model_hang", 0.5, "model_timeout"),
        ("model_trickle", 0.5, "model_timeout"),
        ("model_rate_limit", 60, "model_rate_limit"),
        ("model_error", 60, "model_server"),
        ("model_nonsense", 60, "model_reply"),
    ],
)
@in_loop
async def test_a_fault_has_its_own_error(fault, timeout_s, code):
    server = StandInServer(load_settings({}).stand_in, None, lambda: 0.0, lambda: 0)
    server.fault = fault
    given = {"name": "stand-in", "base_url": f"http://127.0.0.1:{server.port}/v1"}
    given |= {"timeout_s": timeout_s, "retries": 0}
    model = load_settings({f"model.{key}": each for key, each in given.items()}).model
    client = ModelClient(model, lambda call: None)
    try:
        with pytest.raises(MotorMindError) as raised:
            await client.ask(Request(Role.PLANNER, Ids(), "", ("plan",), Anything), lambda e: e)
    finally:
        await client.close()
        server.close()
    assert raised.value.code == code
