"""Perception's services, as the roles see them."""

from collections.abc import Sequence

from motormind_ros import srv
from motormind_ros.core.asking import Role
from motormind_ros.core.observations import (
    CloseUp,
    MarkedObject,
    Measurement,
    Observation,
    SceneReport,
    Survey,
)
from motormind_ros.core.places import Place
from motormind_ros.core.plan import Requirement, Subgoal
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Ids
from motormind_ros.ros.calls import ServiceCaller
from motormind_ros.ros.convert import from_message
from motormind_ros.ros.node import BaseNode

_LOCATOR_ROUNDS = 3  # the most questions, one after another, that one request may need


def observe_wait_s(settings: Settings) -> float:
    """The deadline of a request for new frames, in wall seconds."""
    return settings.cameras.stale_s + 15.0


def locate_wait_s(settings: Settings) -> float:
    """The deadline of a request that may ask the locator and the segmenter, in wall seconds."""
    round_s = settings.model.longest_wait_s(Role.LOCATOR) + settings.perception.segmenter_wait_s
    return observe_wait_s(settings) + _LOCATOR_ROUNDS * round_s


class PerceptionClient:
    """Perception's services in core values. A failure or a deadline raises `MotorMindError`."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._observe = ServiceCaller(node, srv.Observe, "perception/observe")
        self._locate = ServiceCaller(node, srv.Locate, "perception/locate")
        self._point = ServiceCaller(node, srv.Point, "perception/point")
        self._measure = ServiceCaller(node, srv.Measure, "perception/measure")
        self._magnify = ServiceCaller(node, srv.Magnify, "perception/magnify")
        self._identify = ServiceCaller(node, srv.Identify, "perception/identify")

    async def observe(self, ids: Ids) -> Observation:
        response = await self._observe(observe_wait_s(self._node.settings), ids=ids)
        return from_message(response.observation, Observation)

    async def locate(self, ids: Ids, observation_id: str, subgoal: Subgoal, afresh: bool) -> Survey:
        response = await self._locate(
            locate_wait_s(self._node.settings),
            ids=ids,
            observation_id=observation_id,
            subgoal=subgoal,
            afresh=afresh,
        )
        return from_message(response.survey, Survey)

    async def point(
        self, ids: Ids, observation_id: str, places: tuple[Place, ...]
    ) -> tuple[list[Place], list[str]]:
        wait_s = locate_wait_s(self._node.settings)
        response = await self._point(wait_s, ids=ids, observation_id=observation_id, places=places)
        return [from_message(each, Place) for each in response.places], list(response.problems)

    async def measure(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> list[Measurement]:
        response = await self._measure(
            locate_wait_s(self._node.settings),
            ids=ids,
            observation_id=observation_id,
            requirements=tuple(requirements),
        )
        return [from_message(each, Measurement) for each in response.measurements]

    async def inspect(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> SceneReport:
        response = await self._measure(
            locate_wait_s(self._node.settings),
            ids=ids,
            observation_id=observation_id,
            requirements=tuple(requirements),
            whole_scene=True,
        )
        return from_message(response, SceneReport)

    async def magnify(
        self, ids: Ids, observation_id: str, phrases: Sequence[str]
    ) -> tuple[list[MarkedObject], list[CloseUp]]:
        """Nothing from a perception node that does not serve it, so the dispute stands."""
        if not self._node.io_trace.read("magnify/served", self._magnify.is_ready()):
            return [], []
        response = await self._magnify(
            locate_wait_s(self._node.settings),
            ids=ids,
            observation_id=observation_id,
            phrases=tuple(phrases),
        )
        objects = [from_message(each, MarkedObject) for each in response.objects]
        return objects, [from_message(each, CloseUp) for each in response.close_ups]

    async def identify(self, ids: Ids, phrase: str, number: int, former: str) -> None:
        wait_s = locate_wait_s(self._node.settings)
        await self._identify(wait_s, ids=ids, phrase=phrase, number=number, former=former)
