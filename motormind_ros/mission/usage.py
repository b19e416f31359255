"""What a mission spent on its model."""

from collections import Counter, defaultdict
from dataclasses import replace

from motormind_ros.core.asking import ModelCall, Role
from motormind_ros.core.plan import MissionResult

BACKGROUND = (Role.MONITOR, Role.MEMORY)


class ModelUsage:
    """The calls, tokens, images and dollars of one mission, by role."""

    def __init__(self, mission: str, monitor_blocks: bool = False) -> None:
        self._background = (Role.MEMORY,) if monitor_blocks else BACKGROUND
        self._mission = mission
        self._calls: Counter[Role] = Counter()
        self._tokens: Counter[Role] = Counter()
        self._cost_usd: defaultdict[Role, float] = defaultdict(float)
        self._images = self._blocking = 0

    def blocks(self, call: ModelCall) -> bool:
        """Whether this mission waited for that call."""
        unawaited = call.overlapped or call.role in self._background
        return call.ids.mission == self._mission and not unawaited

    def add(self, call: ModelCall) -> None:
        if call.ids.mission == self._mission:
            self._calls[call.role] += 1
            self._tokens[call.role] += (call.input_tokens or 0) + (call.output_tokens or 0)
            self._cost_usd[call.role] += call.cost_usd or 0.0
            self._images += len(call.images)
            self._blocking += self.blocks(call)

    @property
    def totals(self) -> tuple[int, float]:
        """Tokens and dollars."""
        return self._tokens.total(), sum(self._cost_usd.values())

    def added_to(self, result: MissionResult) -> MissionResult:
        return replace(
            result,
            roles=tuple(role.value for role in Role),
            calls=tuple(self._calls[role] for role in Role),
            role_tokens=tuple(self._tokens[role] for role in Role),
            role_cost_usd=tuple(self._cost_usd[role] for role in Role),
            blocking_calls=self._blocking,
            images=self._images,
            tokens=self._tokens.total(),
        )
