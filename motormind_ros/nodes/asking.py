"""A node's way to its model."""

from motormind_ros.core.asking import Asker
from motormind_ros.model.client import ModelClient
from motormind_ros.nodes import topics
from motormind_ros.nodes.shell import Shell


def make_asker(shell: Shell) -> Asker:
    """An asker that publishes every exchange. It is slow to build: call it in `__init__`."""
    endpoints = shell.settings.verifier.endpoints(shell.settings.model)
    return ModelClient(endpoints, shell.publisher(topics.MODEL_CALLS))
