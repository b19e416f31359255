"""Serves the stand-in over the OpenAI protocol, on loopback."""

import base64
import contextlib
import io
import json
import math
import random
import select
import threading
import time
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol

from PIL import Image

from motormind_ros.core.errors import UsageError
from motormind_ros.core.settings.stand_in import StandInSettings
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.stand_in import (
    diagnostic,
    executor,
    judges,
    locator,
    memory,
    monitor,
    planner,
)
from motormind_ros.sim.stand_in.crops import whole_images
from motormind_ros.sim.stand_in.dispatch import with_abilities, within_offer
from motormind_ros.sim.stand_in.failing import Outage, fail
from motormind_ros.sim.stand_in.frame_lookup import FrameTruth
from motormind_ros.sim.stand_in.question import Question, Unanswerable

Answers = Mapping[str, Callable[[Question], dict[str, Any]]]  # by role

_ROUTINE: Answers = {
    "planner": planner.answer,
    "locator": locator.answer,
    "executor": executor.answer,
    "monitor": monitor.watch,
    "verifier": lambda question: diagnostic.answer(question) or judges.verify(question),
    "memory": memory.answer,
    "describer": judges.describe,
    "judge": judges.judge,
}
ANSWERS: Answers = {role: with_abilities(role, script) for role, script in _ROUTINE.items()}
MALFORMED_RATE = 0.05
MALFORMED_MONITOR_RATE = 0.32
MAX_REQUEST_BYTES = 32 * 2**20
# Tokens are counted by formula: a token for every 4 characters, and for every 32 x 32 pixels.
CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 32 * 32
_POLL_S = 0.004


class Recogniser(Protocol):
    """Tells the stand-in what a request's images show."""

    @property
    def scene(self) -> Scene:
        """For what phrases refer to."""

    def recognise(self, jpeg: bytes) -> FrameTruth | None:
        """None unless the image is a whole frame that it knows."""


def complete(
    request: dict[str, Any],
    frame_lookup: Recogniser,
    noisy: bool,
    seed: int,
    answers: Answers = ANSWERS,
) -> dict[str, Any]:
    """The reply to one chat completion request. Nothing is kept from one to the next."""
    asked_for = request.get("response_format", {}).get("json_schema", {})
    role = asked_for.get("name")
    if role not in ANSWERS:
        raise Unanswerable(f"the stand-in answers only the roles {', '.join(ANSWERS)}")
    shown: list[str | bytes] = []
    characters = 0
    for message in request["messages"]:
        content = message["content"]
        parts: list[Any] = [{"text": content}] if isinstance(content, str) else content
        for part in parts:
            if "text" not in part:
                shown.append(base64.b64decode(part["image_url"]["url"].partition(",")[2]))
                continue
            characters += len(part["text"])
            if message["role"] == "user":
                shown.append(part["text"])
    said = [each for each in shown if isinstance(each, str)]
    images = [each for each in shown if isinstance(each, bytes)]
    truths = tuple(map(frame_lookup.recognise, whole_images(shown)))
    question = Question(role, "\n".join(said), truths, frame_lookup.scene, noisy, seed)
    reply = answers[role](question)
    if "subgoals" in reply and "schema" in asked_for:
        reply = within_offer(reply, asked_for["schema"], question.text)
    if role == "locator" and "objects" in reply and question.line("Task"):
        reply = locator.as_list(reply)
    text = json.dumps(reply)
    if noisy and random.random() < (
        MALFORMED_MONITOR_RATE if role == "monitor" else MALFORMED_RATE
    ):
        text = random.choice(
            [text[: len(text) // 2], text.replace('": ', '_": ', 1), "Looks good."]
        )
    pixels = sum(math.prod(Image.open(io.BytesIO(image)).size) for image in images)
    asked = characters // CHARACTERS_PER_TOKEN + pixels // PIXELS_PER_TOKEN
    answered = len(text) // CHARACTERS_PER_TOKEN
    return {
        "id": "stand-in",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": "stand-in",
        "choices": [
            {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        ],
        "usage": {
            "prompt_tokens": asked,
            "completion_tokens": answered,
            "total_tokens": asked + answered,
        },
    }


class StandInServer:
    """Serves on its own threads from the start. Replies are delayed on the clock `now`."""

    def __init__(
        self,
        settings: StandInSettings,
        frame_lookup: Recogniser,
        now: Callable[[], float],
        seed: Callable[[], int],
        answers: Answers = ANSWERS,
    ) -> None:
        self.fault = ""  # one of `MODEL_FAULTS`
        server, closing = self, threading.Event()
        self._closing = closing
        turn = threading.Lock() if settings.one_at_a_time else contextlib.nullcontext()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                self.reply(200, {"object": "list", "data": [{"id": "stand-in", "object": "model"}]})

            def do_POST(self) -> None:
                try:
                    size = int(self.headers.get("Content-Length", ""))
                    if not 0 <= size <= MAX_REQUEST_BYTES:
                        raise Unanswerable(f"a request may have at most {MAX_REQUEST_BYTES} bytes")
                    request = json.loads(self.rfile.read(size))
                    if fault := server.fault:
                        return fail(self, fault, closing)
                    with turn:
                        answer = self.answer(request)
                except ConnectionError:
                    return None
                except Outage as outage:
                    return fail(self, outage.fault, closing)
                except Unanswerable as error:
                    return self.refuse(str(error))
                except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
                    return self.refuse(f"the stand-in cannot read this request: {error!r}")
                return self.reply(200, answer)

            def answer(self, request: dict[str, Any]) -> dict[str, Any]:
                """As local servers do, it gives up on a request whose caller has hung up."""
                due_s = now() + settings.latency_s
                answer = complete(request, frame_lookup, settings.mode == "noisy", seed(), answers)
                while now() < due_s and not closing.wait(_POLL_S):
                    if select.select([self.connection], [], [], 0)[0]:  # only an end can follow
                        raise ConnectionAbortedError
                return answer

            def refuse(self, message: str) -> None:
                self.close_connection = True
                self.reply(400, {"error": {"message": message, "type": "invalid_request_error"}})

            def reply(self, status: int, payload: dict[str, Any]) -> None:
                body = json.dumps(payload).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                if self.close_connection:
                    self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(body)

            def handle(self) -> None:
                with contextlib.suppress(ConnectionError):  # callers hang up on a void question
                    super().handle()

            def log_message(self, *_: Any) -> None:
                pass

        try:
            self._server = ThreadingHTTPServer((settings.host, settings.port), Handler)
        except OSError as error:
            raise UsageError(
                f"the stand-in cannot use port {settings.port} of {settings.host} "
                f"({error.strerror}): give another --stand-in-port or stand_in.host"
            ) from None
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        """Stop serving, and release the replies that are being delayed."""
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
