"""Settings for a learned policy that takes the place of the executor's model."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from motormind_ros.core.validation import Section

_EVERY_SKILL = "all"


class PolicySettings(Section):
    """`policy.`: the server, the skills that it carries out, and when its attempt ends."""

    url: str = Field(
        default="", description="An openpi server, as `ws://HOST:PORT`; empty for no policy."
    )
    mapping: str = Field(
        default="", description="Its keys and actions: a built-in mapping's name, or a file."
    )
    skills: str = Field(
        default=_EVERY_SKILL, description="The skills that it carries out, with commas, or `all`."
    )
    api_key_env: str = Field(
        default="MOTORMIND_POLICY_KEY",
        pattern=r"^([A-Za-z_][A-Za-z0-9_]*)?$",
        description="The environment variable with its key, if it needs one.",
    )
    timeout_s: float = Field(
        default=5.0, ge=0.05, le=600, description="A later reply is dropped, and moves nothing."
    )
    max_steps: int = Field(
        default=400, ge=1, le=100_000, description="The most actions in one attempt."
    )
    rest_s: float = Field(
        default=1.5,
        gt=0,
        le=600,
        description="Actions that move nothing for this long end the attempt.",
    )
    max_drop_m: float = Field(
        default=0.04, gt=0, le=1, description="The jaws stay shut if their load would fall further."
    )
    survey_s: float = Field(
        default=1.0,
        ge=0,
        le=10,
        description="The scene is measured again after actions that last this long.",
    )

    @field_validator("url")
    @classmethod
    def _websocket_address(cls, typed: str) -> str:
        if not (url := typed.strip()):
            return ""
        parts = urlsplit(url if "://" in url else f"ws://{url}")
        if parts.scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0:
            raise ValueError("expected ws://HOST:PORT or wss://HOST")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("settings are recorded, so put a key in policy.api_key_env's variable")
        return parts.geturl()

    @field_validator("skills", mode="before")
    @classmethod
    def _names(cls, given: object) -> str:
        if not (names := re.findall(r"[^\s,\[\]()'\"]+", str(given).lower())):
            raise ValueError("it has no value; name the skills, or write `all`")
        return ",".join(dict.fromkeys(names))

    @model_validator(mode="after")
    def _is_whole(self) -> "PolicySettings":
        if bool(self.url) != bool(self.mapping.strip()):
            raise ValueError("policy.url and policy.mapping go together: give both, or neither")
        return self

    @property
    def named_skills(self) -> list[str]:
        """Those in `skills`, other than `all`."""
        return [name for name in self.skills.split(",") if name != _EVERY_SKILL]

    def carries_out(self, skill: str) -> bool:
        """Whether the policy, and not the executor's model, chooses that skill's moves."""
        return bool(self.url) and not {_EVERY_SKILL, skill}.isdisjoint(self.skills.split(","))
