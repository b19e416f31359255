"""What a Chat Completions response says: the text, why it ended, and what it cost.

Servers leave out or null almost any field, so nothing here assumes a shape.
"""

import math
from dataclasses import dataclass
from typing import Any

from motormind_ros.core.settings.model import Endpoint
from motormind_ros.model.extraction import BadReply

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_MAX_COUNT = 2**32 - 1  # what a ModelCall message holds


def dig(value: Any, *path: Any) -> Any:
    """The value at a path of keys and indices, or None."""
    for step in path:
        try:
            value = value[step] if isinstance(value, dict | list) else None
        except (LookupError, TypeError):
            return None
    return value


@dataclass(frozen=True)
class Completion:
    text: str = ""
    finish_reason: str = ""
    refusal: str = ""
    reasoning_field: str = ""  # its text is never the answer, so only its name is kept
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    billed_usd: float | None = None

    def answer(self) -> str:
        """The text of a reply that the model finished. Raises `BadReply`."""
        if self.refusal or self.finish_reason == "content_filter":
            raise BadReply("refusal", f"the request was refused: {self.refusal or 'filtered':.300}")
        if self.finish_reason == "length":
            thought = self.reasoning_field and not self.text.strip()
            raise BadReply(
                "truncated",
                f"the {'thinking' if thought else 'reply'} ran into the token cap, so be briefer",
                "raise model.max_tokens, or turn thinking off with model.thinking_switch",
            )
        if self.finish_reason != "stop":
            raise BadReply("provider_error", f"the reply ended with {self.finish_reason!r:.80}")
        if not self.text.strip() and self.reasoning_field:
            raise BadReply(
                "empty",
                f"the reply is blank, and only the field `{self.reasoning_field}` holds text",
                "check the server's reasoning parser and model.thinking_switch",
            )
        if not self.text.strip():
            raise BadReply("empty", "the reply is blank")
        return self.text

    def cost_usd(self, endpoint: Endpoint) -> float | None:
        """What the server billed, else by the prices in the settings. None means unknown."""
        if self.billed_usd is not None:
            return self.billed_usd
        fresh, output = endpoint.input_usd_per_mtok, endpoint.output_usd_per_mtok
        if fresh is None or output is None:
            return None
        if self.input_tokens is None or self.output_tokens is None:
            return None
        cached = min(self.cached_tokens or 0, self.input_tokens)
        reused = fresh if endpoint.cached_usd_per_mtok is None else endpoint.cached_usd_per_mtok
        inputs = (self.input_tokens - cached) * fresh + cached * reused
        return (inputs + self.output_tokens * output) / 1e6


def read_completion(body: Any) -> Completion:
    message, usage = dig(body, "choices", 0, "message"), dig(body, "usage")
    content = dig(message, "content")
    if isinstance(content, list):
        content = "".join(
            _text(dig(part, "text")) for part in content if dig(part, "type") == "text"
        )
    inputs, outputs, total = (
        token_count(dig(usage, f"{kind}_tokens")) for kind in ("prompt", "completion", "total")
    )
    if inputs is not None and total is not None and total > inputs:
        outputs = max(outputs or 0, total - inputs)  # Gemini counts thinking only in the total
    return Completion(
        text=_text(content),
        finish_reason=_text(dig(body, "choices", 0, "finish_reason")).lower(),
        refusal=_text(dig(message, "refusal")),
        reasoning_field=next((name for name in _REASONING_FIELDS if dig(message, name)), ""),
        input_tokens=inputs,
        output_tokens=outputs,
        cached_tokens=token_count(dig(usage, "prompt_tokens_details", "cached_tokens")),
        billed_usd=_amount(dig(usage, "cost")),
    )


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value <= _MAX_COUNT else None


def token_count(value: Any) -> int | None:
    amount = _amount(value)
    return None if amount is None else math.floor(amount)
