"""A reply type as the plain JSON schema that every server accepts in strict mode."""

import json
import re
from functools import cache
from typing import Any

from motormind_ros.core.asking import Reply

# Some servers refuse these keywords and others skip them, so the model is told in words and the
# reply is checked here.
_LIMITS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "pattern": "matching {}",
}
_RANGE = re.compile(r"\(at least (\S+), at most (\S+)\)")
_SHORT_TYPES = {"string": "str", "integer": "int", "boolean": "bool"}
_FEW_CHOICES = 3


@cache
def plain_schema(reply: type[Reply]) -> dict[str, Any]:
    """No references, every field required, no extra fields. Do not change the result.

    Fields keep their descriptions. A class's docstring is for programmers, and is left out.
    """
    schema = reply.model_json_schema()
    definitions = schema.get("$defs", {})
    for each_class in schema, *definitions.values():
        each_class.pop("description", None)
    return _plain(schema, definitions)


def _plain(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in node.items() if key not in ("$ref", "allOf")}
    if "allOf" in node:  # how pydantic before 2.9 describes a reference
        return _plain(node["allOf"][0] | rest, definitions)
    if "$ref" in node:
        return _plain(definitions[node["$ref"].rpartition("/")[2]] | rest, definitions)

    plain: dict[str, Any] = {key: node[key] for key in ("type", "enum") if key in node}
    if "const" in node:
        plain["enum"] = [node["const"]]
    if choices := node.get("anyOf", node.get("oneOf")):
        plain["anyOf"] = [_plain(choice, definitions) for choice in choices]
    if node.get("type") == "array":
        items = [_plain(item, definitions) for item in node.get("prefixItems") or [node["items"]]]
        kinds = list({json.dumps(item): item for item in items}.values())
        plain["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    if node.get("type") == "object":
        if "properties" not in node:
            raise TypeError("a strict schema cannot hold a dict: use a list of Reply objects")
        fields = {name: _plain(field, definitions) for name, field in node["properties"].items()}
        plain |= {"properties": fields, "required": list(fields), "additionalProperties": False}

    limits = ", ".join(words.format(node[key]) for key, words in _LIMITS.items() if key in node)
    if description := f"{node.get('description', '')} {limits and f'({limits})'}".strip():
        plain["description"] = description
    return plain


def outline(schema: dict[str, Any], prompt: str = "") -> str:
    """A plain schema in few tokens, for a server that enforces the real one.

    It does not repeat a long list of choices of which `prompt` has every word.
    """
    words, kind = set(re.findall(r"\w+", prompt)), schema.get("type", "")
    about = schema.get("description", "")
    if "anyOf" in schema:
        shape = "|".join(outline(each, prompt) for each in schema["anyOf"])
    elif "enum" in schema:
        told = len(schema["enum"]) > _FEW_CHOICES and words.issuperset(schema["enum"])
        shape = "one of those above" if told else "|".join(map(json.dumps, schema["enum"]))
    elif kind == "array":
        shape = f"[{outline(schema['items'], prompt)}]"
    elif kind == "object":
        fields = schema["properties"].items()
        shape = "{" + ",".join(f'"{name}":{outline(e, prompt)}' for name, e in fields) + "}"
    elif bounds := _RANGE.fullmatch(about):
        return "int " * (kind == "integer") + "..".join(bounds.groups())
    else:
        shape = _SHORT_TYPES.get(kind, kind)
    if not about:
        return shape
    return f"{shape} {about}" if about.startswith("(") else f"{shape} ({about})"
