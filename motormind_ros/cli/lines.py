"""Lines of text from a terminal, a pipe or a file, without blocking the event loop."""

import asyncio
import codecs
import os
import select

from motormind_ros.core.errors import Code, MotorMindError

MOST_CHARACTERS = 1 << 20  # of a line; far more than any instruction may have
_POLL_S = 0.05


class LineReader:
    """Reads UTF-8 with any line ending."""

    def __init__(self, descriptor: int) -> None:
        self.is_terminal = os.isatty(descriptor)
        self._descriptor = descriptor
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._text, self._ended = "", False

    async def next(self, leaving: asyncio.Event) -> str | None:
        """The next line, stripped. None at the end, or once `leaving` is set.

        Raises `MotorMindError` if the input is not text.
        """
        while "\n" not in self._text and not (self._ended or leaving.is_set()):
            if select.select([self._descriptor], [], [], 0)[0]:  # the loop cannot watch a file
                self._take(os.read(self._descriptor, 4096))
            else:
                await asyncio.sleep(_POLL_S)
        if leaving.is_set() or not self._text:
            return None
        line, _, self._text = self._text.partition("\n")
        if "\N{REPLACEMENT CHARACTER}" in line or "\0" in line:
            raise MotorMindError(Code.BAD_MESSAGE, "a line is not UTF-8: save it as UTF-8")
        return line.strip()

    def _take(self, data: bytes) -> None:
        self._ended = not data
        self._text += self._decoder.decode(data, self._ended).replace("\r", "\n")
        if len(self._text) > MOST_CHARACTERS:
            raise MotorMindError(Code.BAD_MESSAGE, f"a line has over {MOST_CHARACTERS} characters")
