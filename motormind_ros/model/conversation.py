"""A request and its corrections, as the body to send and as text for the record."""

import base64
import json
from dataclasses import dataclass, replace
from typing import Any

from motormind_ros.core.asking import Request
from motormind_ros.core.observations import View
from motormind_ros.core.settings.model import Endpoint
from motormind_ros.model.schema import outline, plain_schema

_QUOTED_REPLY_CHARS = 4000


@dataclass(frozen=True)
class Conversation:
    """It only grows at its end, so each try begins with the bytes of the one before."""

    request: Request[Any]
    endpoint: Endpoint
    corrections: tuple[tuple[str, str], ...] = ()  # speaker and text

    def corrected(self, reply: str, problem: str) -> "Conversation":
        """This conversation, followed by an unusable reply and what was wrong with it."""
        # Some servers refuse a blank message, and some templates two in a row from the user.
        quoted = reply.strip()[-_QUOTED_REPLY_CHARS:] or "(no answer)"
        advice = (
            f"That reply cannot be used: {problem.rstrip('.')}. "
            "Answer again with one corrected JSON object and nothing else."
        )
        turns = (*self.corrections, ("assistant", quoted), ("user", advice))
        return replace(self, corrections=turns)

    @property
    def system(self) -> str:
        """The role's prompt, with as much of the schema as the server does not show."""
        if self.endpoint.json_mode == "schema":
            shape = f"\n\nThe reply's shape:\n{outline(self._schema, self.request.system)}"
            return self.request.system + shape * self.endpoint.schema_in_prompt
        schema = json.dumps(self._schema, separators=(",", ":"))
        return f"{self.request.system}\n\nReply with one JSON object of this schema:\n{schema}"

    @property
    def images(self) -> tuple[View, ...]:
        return tuple(part for part in self.request.parts if isinstance(part, View))

    @property
    def transcript(self) -> str:
        """Everything after the system prompt, with a numbered mark for each image."""
        marks = (f"[image {number}]" for number in range(len(self.images)))
        lines = [part if isinstance(part, str) else next(marks) for part in self.request.parts]
        return "\n".join(lines + [f"[{speaker}]\n{text}" for speaker, text in self.corrections])

    def body(self) -> dict[str, Any]:
        """The JSON of a Chat Completions request."""
        endpoint = self.endpoint
        parts = [part for part in self.request.parts if isinstance(part, View) or part.strip()]
        opening: list[dict[str, Any]] = []
        if endpoint.system_role == "system":
            opening.append({"role": "system", "content": _encodable(self.system)})
        else:
            parts.insert(0, self.system)
        body: dict[str, Any] = {
            "model": endpoint.name,
            "messages": [
                *opening,
                {"role": "user", "content": [self._part(part) for part in parts]},
                *({"role": who, "content": _encodable(text)} for who, text in self.corrections),
            ],
            endpoint.cap_field: endpoint.max_tokens,
            **_thinking(endpoint),
        }
        if endpoint.temperature != "server":
            body["temperature"] = endpoint.temperature
        if endpoint.json_mode == "schema":
            schema = self._schema
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": self.request.role.value, "strict": True, "schema": schema},
            }
        elif endpoint.json_mode == "object":
            body["response_format"] = {"type": "json_object"}
        if endpoint.profile == "openrouter":  # or it may pick a provider that drops the schema
            body["provider"] = {"require_parameters": True}
        return body

    @property
    def _schema(self) -> dict[str, Any]:
        reply: Any = self.request.reply
        return plain_schema(reply)

    def _part(self, part: str | View) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": _encodable(part)}
        image = {"url": f"data:image/jpeg;base64,{base64.b64encode(part.jpeg).decode()}"}
        if self.endpoint.image_detail != "unsent":
            image["detail"] = self.endpoint.image_detail
        return {"type": "image_url", "image_url": image}


def _thinking(endpoint: Endpoint) -> dict[str, Any]:
    if endpoint.effort == "server":
        return {}
    wanted = endpoint.effort != "none"
    fields = {
        # Templates differ in which of the two names they read.
        "chat_template_kwargs": {"enable_thinking": wanted, "thinking": wanted},
        "reasoning_effort": endpoint.effort,
        "reasoning": {"effort": endpoint.effort},
        "enable_thinking": wanted,
    }
    return {name: value for name, value in fields.items() if name == endpoint.thinking_switch}


def _encodable(text: str) -> str:
    """JSON and argv can both carry half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
