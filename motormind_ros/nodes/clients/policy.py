"""The executor's way to a learned policy."""

import json
from functools import partial

from motormind_ros.core.policy.mapping import PolicyMapping
from motormind_ros.core.policy.request import Chunk, PolicyRequest
from motormind_ros.core.validation import validated
from motormind_ros.ros.node import BaseNode
from motormind_ros.ros.policy import checked_mapping, policy_client


class TracedPolicy:
    """The mapping and each chunk are traced, so a replay needs neither the file nor the server."""

    def __init__(self, node: BaseNode) -> None:
        self._io_trace, settings = node.io_trace, node.settings.policy
        self._mapping_json = ""
        if mapping := node.io_trace.port(lambda: checked_mapping(settings, node.rig)):
            self._mapping_json = mapping.model_dump_json()
        self._client = node.io_trace.port(lambda: policy_client(settings, mapping))

    def mapping(self) -> PolicyMapping:
        """Call this while serving an attempt."""
        text = self._io_trace.read("policy/mapping", self._mapping_json)
        return validated(PolicyMapping, json.loads(text or "null"), "the recorded policy mapping")

    async def infer(self, request: PolicyRequest) -> Chunk:
        return await self._io_trace.ask("policy/infer", Chunk, partial(self._ask, request), request)

    async def _ask(self, request: PolicyRequest) -> Chunk:
        return await self._client.infer(request)
