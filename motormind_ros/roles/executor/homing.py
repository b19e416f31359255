"""Going home with no model: for a better look, or to end in a safe pose."""

from motormind_ros.core.motion import BatchStatus
from motormind_ros.core.plan import Ending
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor.attempt_io import AttemptEnd, AttemptIo
from motormind_ros.roles.executor.motion_builder import set_down, way_home
from motormind_ros.skills.base import Skill


async def go_home(io: AttemptIo, skill: Skill, rig: Rig, settings: Settings) -> AttemptEnd:
    """Over everything on the table, after setting a payload down if the skill says so."""
    observation, placing = await io.observe(), skill.set_down_first()
    if placing and observation.arm.hold is Truth.TRUE:
        survey = await io.locate(observation, placing, False)
        if (route := set_down(observation.arm, survey, rig, settings)).batches:
            await io.follow(route, observation.arm, survey)
            observation = await io.observe()
    survey = await io.overview(observation)
    route = way_home(observation.arm, survey, rig, settings)
    result = await io.follow(route, observation.arm, survey)
    if result.status is not BatchStatus.COMPLETED:
        return AttemptEnd(Ending.STALLED, result.reason)
    if placing and result.arm.hold is not Truth.FALSE:
        return AttemptEnd(
            Ending.STALLED, "it is at home, but has not set down what its jaws may hold"
        )
    return AttemptEnd(Ending.MEASURED_DONE, "the arm is at home")
