"""With the arm on one machine and the model's callers on another, a partition stops the arm."""

import json
from pathlib import Path

import pytest
from support.hosts import ADDRESSES, two_hosts

from motormind_ros.core.motion import BatchResult, BatchStatus
from motormind_ros.episodes.episode import load_episodes

TASK = "pick up the blue cube"
WITH_THE_ARM = "controller,supervisor,recorder"
SHARED = (
    *("up", "--sim", "tabletop", "--json", "--stand-in-port", "8123"),
    *("-p", f"stand_in.host:={ADDRESSES[0]}"),
    *("-p", "motion.speed_m_s:=0.025"),  # so that the first move outlasts the twin's watchdog
)
UNTIL_IT_MOVES = """
import asyncio
from motormind_ros.launcher.processes import joined
from motormind_ros.ros.topics import ARM_STATE, RESULT

async def watch():
    async with joined() as link:
        news = asyncio.Queue()
        link.listen(ARM_STATE, lambda arm: arm.moving and news.put_nowait("moving"))
        link.listen(RESULT, lambda result: news.put_nowait(result.reason))
        print(await news.get(), flush=True)

asyncio.run(watch())
"""


def environment_of(up):
    lines = []
    while (line := up.stdout.readline()) != "}\n":
        assert line, up.stderr.read()
        lines.append(line)
    return json.loads("".join(lines) + line)["environment"]


@pytest.mark.alone
def test_a_partition_stops_the_arm_and_the_next_mission_runs_once_it_has_healed(tmp_path):
    with two_hosts(tmp_path) as (arm, model):
        ups = (
            arm.motormind(*SHARED, "--only", WITH_THE_ARM, "--peer", ADDRESSES[1]),
            model.motormind(*SHARED, "--without", f"sim,{WITH_THE_ARM}", "--peer", ADDRESSES[0]),
        )
        environment, _ = map(environment_of, ups)
        moving = arm.python(UNTIL_IT_MOVES, environment=environment)
        run = arm.motormind("run", TASK, "--json", environment=environment)
        assert moving.stdout.readline() == "moving\n"
        model.cable(False)
        cut = json.loads(run.communicate()[0])
        model.cable(True)
        assert cut["outcome"] == "faulted"
        assert "watchdog stop" in cut["reason"] and "silent" in cut["reason"]

        assert any(arm.motormind("arm", environment=environment).wait() == 0 for _ in range(20))
        run = arm.motormind("run", TASK, "--json", environment=environment)
        healed = json.loads(run.communicate()[0])
        assert (healed["outcome"], healed["truth"]) == ("succeeded", True), healed["reason"]
    (result,) = load_episodes(Path(cut["bag"]))[0].values(BatchResult)
    assert result.status is BatchStatus.STOPPED and not result.arm.moving
