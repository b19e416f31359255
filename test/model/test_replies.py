"""Harmless wrapping is accepted. A cut or ambiguous reply never is."""

import json
import random
from enum import Enum
from pathlib import Path
from typing import Literal

import pytest
from pydantic import Field
from support.model_server import GOOD, Judgment, Response, ask

from motormind_ros.core.asking import Reply
from motormind_ros.model.extraction import MAX_REPLY_CHARS, BadReply, parse_reply
from motormind_ros.model.schema import outline, plain_schema
from motormind_ros.roles.executor import actions
from motormind_ros.roles.locator import Listed
from motormind_ros.roles.verifier.replies import Checklist

CASES = [json.loads(x) for x in Path(__file__).with_name("replies.jsonl").read_text().splitlines()]
YES = json.dumps(GOOD | {"done": True})
NO = json.dumps(GOOD)
WRAPPINGS = [
    "@",
    "\ufeff@\r\n",
    "```\n@\n```",
    "```JSON\r\n@\r\n```\r\nThat's it.",
    'In [image 1] the "cube" is at [120, 300, 200, 400], so {done} is: @',
    "<answer>@</answer>",
    "<|begin_of_box|>@<|end_of_box|>",
    "<think></think>@",
    f"◁think▷{YES}◁/think▷@",
    f"[THINK]{YES}[/THINK]@",
    f"<reasoning>{YES}</reasoning>@",
    f"<THINKING>{YES}</THINKING>\n```json\n@\n```",
    '<think>an open { and a lone " mark</think>@',
    f"perhaps {YES} or {{ not\n</think>\n@",
]


def cause_of(text):
    with pytest.raises(BadReply) as bad:
        parse_reply(text, Judgment)
    return bad.value.cause.value


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reply_case(case):
    choice = {"message": case["message"], "finish_reason": case["finish_reason"]}
    outcome = ask(Response({"choices": [choice]}), tries=1)
    if "value" in case["expect"]:
        assert outcome.value == case["expect"]["value"]
    else:
        assert outcome.error.code == "model_reply"
        assert outcome.calls[0].failure.message.startswith(case["expect"]["error"] + ":")


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_wrapping_never_changes_an_answer_whatever_its_strings_hold(wrapping):
    chance = random.Random(1)
    pieces = [*'{}[]",:\\\n é', "```", "<think>", "</think>", ",}", "NaN", YES]
    for _ in range(100):
        answer = GOOD | {"reason": "".join(chance.choices(pieces, k=chance.randrange(8)))}
        text = json.dumps(answer, indent=chance.choice([None, 2]), ensure_ascii=False)
        text = chance.choice([text, text[:-1] + ",}"])
        assert parse_reply(wrapping.replace("@", text), Judgment).model_dump() == answer


@pytest.mark.parametrize("lead", ["", "```json\n", f"<think>{YES}</think>", f"{YES}\n"])
def test_a_reply_cut_anywhere_is_refused(lead):
    text = json.dumps({"done": True, "confidence": 0.95, "reason": f'a }} "b" </think> {YES}'})
    for end in range(1, len(text)):
        assert cause_of(lead + text[:end])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```json\n{YES}\n```\nCorrection:\n```json\n{NO}\n```", "ambiguous"),
        (f"{NO}{NO}", "ambiguous"),
        (f"{YES}\nfalse", "ambiguous"),
        (f"{YES} or {{'done': False}}", "ambiguous"),
        (f"{YES}<think>no</think>{NO}", "ambiguous"),
        (f"<think>a</think>{YES}</think>{NO}", "ambiguous"),
        ('{"done": true, "d\\u006fne": false, "confidence": 1, "reason": ""}', "ambiguous"),
        (f"{YES} <think>but", "truncated"),
        (f"[{YES}", "truncated"),
        (f"<think>{YES}</think>", "empty"),
        (f'{YES}, "done": false}}', "invalid_json"),
        (f'"example": {YES}', "invalid_json"),
        (YES.replace("0.8", "1e999"), "invalid_json"),
        (YES.replace("0.8", "-Infinity"), "invalid_json"),
        (YES.replace("0.8", "9" * 5000), ("invalid_json", "schema")),
        (YES.replace("}", ",,}"), "invalid_json"),
        (YES.replace(", ", " ", 1), "invalid_json"),
        ("{,}", "no_json"),
        (YES.replace("true", "1"), "schema"),
        (YES.replace("0.8", '"0.8"'), "schema"),
        (YES.replace("0.8", "true"), "schema"),
        (YES.replace("}", ', "more": 1}'), "schema"),
        (f'{{"answer": {YES}}}', "schema"),
        ("true", "schema"),
        ("[" * 10_000 + "]" * 10_000, "too_large"),
        (YES + " " * MAX_REPLY_CHARS, "too_large"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_doubtful_text_is_refused_with_its_cause(text, cause):
    assert cause_of(text) in cause


def test_noise_raises_nothing_but_a_bad_reply():
    chance = random.Random(2)
    pieces = [*"{}[]\",:\\\n'1.-e\0\ud800", "<think>", "</think>", '"done"', "true", "null"]
    for _ in range(3000):
        assert cause_of("".join(chance.choices(pieces, k=chance.randrange(12))))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (r"a\u0000b", "a?b"),
        (r"cut \ud83d", "cut ?"),
        (r"\ude00\ud83d", "??"),
        ("raw \ud83d", "raw ?"),
        (r"whole \ud83d\ude00", "whole \U0001f600"),
        (r"C:\\u0000", r"C:\u0000"),
    ],
    ids=range(6),
)
def test_an_accepted_reply_holds_only_what_a_message_can(written, read):
    assert parse_reply(f'{{"checks": ["{written}"]}}', Checklist).checks == [read]


def test_a_key_with_half_a_character_is_refused_as_an_unknown_key():
    with pytest.raises(BadReply, match=r"^done\?: Extra inputs"):
        parse_reply(YES.replace("}", r', "done\ud83d": false}'), Judgment)


@pytest.mark.parametrize("number", ["NaN", "Infinity", "1e999", "9" * 400], ids=range(4))
def test_a_number_without_bounds_must_still_be_finite(number):
    with pytest.raises(BadReply, match="finite number"):
        parse_reply(f'{{"label": "cube", "box": [0, 0, 1, {number}]}}', Listed)


class Side(Enum):
    """Not for the model."""

    LEFT = "left"


class Move(Reply):
    """Not for the model."""

    kind: Literal["move"]
    title: Side = Field(description="Which way.")
    steps: int = Field(default=1, ge=1, le=5)


class Proposal(Reply):
    """Not for the model."""

    moves: tuple[Move, ...] = Field(max_length=3)
    at: tuple[float, float] | None


def test_a_schema_is_plain_tells_its_limits_in_words_and_holds_no_docstring():
    move = {
        "kind": {"type": "string", "enum": ["move"]},
        "title": {"type": "string", "enum": ["left"], "description": "Which way."},
        "steps": {"type": "integer", "description": "(at least 1, at most 5)"},
    }
    closed = {"type": "object", "additionalProperties": False}
    pair = {"type": "array", "items": {"type": "number"}}
    assert plain_schema(Proposal) == closed | {
        "required": ["moves", "at"],
        "properties": {
            "moves": {
                "type": "array",
                "items": closed | {"properties": move, "required": list(move)},
                "description": "(at most 3 items)",
            },
            "at": {
                "anyOf": [
                    pair | {"description": "(at least 2 items, at most 2 items)"},
                    {"type": "null"},
                ]
            },
        },
    }


def test_nested_replies_are_validated_as_json():
    text = '{"moves": [{"kind": "move", "title": "left", "steps": 2.0},], "at": [1, 2.5]}'
    move = Move(kind="move", title=Side.LEFT, steps=2)
    assert parse_reply(text, Proposal) == Proposal(moves=(move,), at=(1.0, 2.5))
    with pytest.raises(BadReply, match=r"moves\.0\.steps"):
        parse_reply(text.replace("2.0", "6"), Proposal)


def test_an_outline_keeps_every_key_choice_and_limit_of_its_schema():
    shape = outline(plain_schema(actions.Proposal))
    assert '"done":bool' in shape and '"command":"open"|"close"}' in shape
    assert '"confidence":0..1' in shape and "}]|null" in shape and "(at most 8 items)" in shape
    assert len(shape) < len(json.dumps(plain_schema(actions.Proposal))) / 3


def test_an_outline_leaves_out_choices_only_if_the_prompt_has_them_all():
    schema, ways = plain_schema(actions.Translate), "forward, back, left, right, up"
    assert '"down"' in outline(schema, f"{ways} or downward")
    assert '"down"' not in (shape := outline(schema, f"translate {ways} or down"))
    assert '"action":"translate"' in shape
