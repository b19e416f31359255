"""The memory node: keeps the mission's log, and publishes a note on it."""

from rclpy.context import Context

from motormind_ros.memory.notebook import Notebook
from motormind_ros.nodes import topics
from motormind_ros.nodes.asking import make_asker
from motormind_ros.nodes.shell import Shell, run


class MemoryNode(Shell):
    def __init__(self, context: Context) -> None:
        super().__init__("memory", context, ("memory",))
        if self.settings.memory.enabled:
            notebook = Notebook(
                make_asker(self),
                self.publisher(topics.NOTE),
                self.tell,
                self.settings.memory.max_words,
            )
            self.listen(topics.MISSION, notebook.on_mission)
            self.listen(topics.BATCH_RESULTS, notebook.on_result)
            self.listen(topics.VERDICTS, notebook.on_verdict)
            self.spawn(notebook.keep_writing())


def main() -> int:
    return run(MemoryNode)
