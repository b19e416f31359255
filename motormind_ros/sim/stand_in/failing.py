"""The ways in which the stand-in's server can be told to fail, as real ones do."""

import json
from http.server import BaseHTTPRequestHandler
from threading import Event

MODEL_FAULTS = ("model_hang", "model_trickle", "model_rate_limit", "model_error", "model_nonsense")

_BYTE_EVERY_S = 0.2
_MOST_BYTES = 3000
_NONSENSE = {"message": {"role": "assistant", "content": "}{ \u202e <b>"}, "finish_reason": "stop"}
_REPLIES = {
    "model_rate_limit": (429, {"error": {"message": "too many requests"}}),
    "model_error": (500, {"error": {"message": "the engine has died"}}),
    "model_unavailable": (503, {"error": {"message": "the model is not available"}}),
    "model_nonsense": (200, {"object": "chat.completion", "choices": [_NONSENSE]}),
}


class Outage(Exception):
    """Raised by an answer, to have the server fail this one request in the named way."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.fault = fault


def fail(handler: BaseHTTPRequestHandler, fault: str, closing: Event) -> None:
    """Answer a request that has been read. Raises `ConnectionError` once the caller hangs up."""
    handler.close_connection = True
    if fault == "model_hang":
        handler.rfile.read(1)
        return
    status, payload = _REPLIES.get(fault, (200, None))
    body = json.dumps(payload).encode()
    handler.send_response(status)
    handler.send_header("Content-Length", str(len(body) if payload else _MOST_BYTES))
    handler.send_header("Connection", "close")
    if status == 429:
        handler.send_header("Retry-After", "1")
    handler.end_headers()
    if payload:
        handler.wfile.write(body)
        return
    for _ in range(_MOST_BYTES):
        if closing.wait(_BYTE_EVERY_S):
            return
        handler.wfile.write(b" ")
