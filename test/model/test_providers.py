"""Each profile's first request is accepted, and doctor finds what a stricter server wants."""

import asyncio
import re
from dataclasses import replace

import pytest
from support.model_server import Server, model_settings, refuses, says, settings_with, view
from support.providers import KEY, STANDARD, Provider, providers
from support.viewer import Viewer

from motormind_ros.core.asking import Reply, Request, Role
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Ids
from motormind_ros.model.client import ModelClient
from motormind_ros.model.probe import probe
from motormind_ros.model.role_schemas import reply_types, system_prompt
from motormind_ros.model.schema import plain_schema

TYPES = reply_types(Settings().mission.max_subgoals)
PROVIDERS = providers()


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)


def examine(provider, path=None, **settings):
    async def run():
        async with provider.serve():
            given = {"api_key_env": "LAB_KEY", "retries": 0} | settings
            return await probe(settings_with(provider.address(path), **given))

    return asyncio.run(run())


@pytest.mark.parametrize("name", PROVIDERS)
def test_every_roles_request_is_answered_at_the_first_try(name):
    provider, frame = PROVIDERS[name], view()

    async def run():
        async with provider.serve():
            given = {"name": name, "profile": provider.profile, "api_key_env": "LAB_KEY"}
            client = ModelClient(model_settings(provider.address(), tries=1, retries=0, **given))
            for role, replies in TYPES.items():
                for reply in replies:
                    request = Request(role, Ids(), system_prompt(role), ("Go.", frame, " "), reply)
                    assert await client.ask(request, type) is reply
            await client.close()

    asyncio.run(run())


def test_doctors_list_has_every_reply_type_of_the_roles():
    def descendants(kind):
        return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]

    def fields_within(schema):
        inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
        inner += [schema["items"]] if "items" in schema else []
        return set(schema.get("properties", ())).union(*map(fields_within, inner))

    sent = set().union(*(fields_within(plain_schema(x)) for each in TYPES.values() for x in each))
    assert set(TYPES) == set(Role)
    for kind in descendants(Reply):
        if kind.__module__.startswith("motormind_ros.roles") and "Judgment" not in kind.__name__:
            assert set(kind.model_fields) <= sent, kind


@pytest.mark.parametrize(
    ("provider", "path", "given", "recommended"),
    [
        (PROVIDERS["vllm-qwen"], "", {}, {"base_url": "/v1", "profile": "vllm"}),
        (PROVIDERS["vllm-mistral"], None, {"profile": "vllm"}, {"effort": "server"}),
        (PROVIDERS["lmstudio"], "", {}, {"base_url": "/v1", "profile": "lmstudio"}),
        (replace(PROVIDERS["lmstudio"], owner="?"), None, {}, {"json_mode": "prompt"}),
        (
            PROVIDERS["azure-v1"],
            "/openai/deployments/m/chat/completions?api-version=2023-05-15",
            {},
            {
                "base_url": "/openai/v1",
                "temperature": "server",
                "cap_field": "max_completion_tokens",
                "effort": "minimal",
                "boxes": "xyxy_pixels",
            },
        ),
        (
            replace(PROVIDERS["openai-plain"], most_tokens=4096),
            None,
            {"profile": "openai", "effort": "none", "image_detail": "original"},
            {"effort": "server", "max_tokens": 4096, "image_detail": "unsent"},
        ),
        (
            replace(PROVIDERS["gemini-plain"], system_role=False, formats=()),
            None,
            {"profile": "gemini"},
            {"system_role": "user", "json_mode": "prompt"},
        ),
        (
            replace(PROVIDERS["openrouter"], formats=("json_object",)),
            None,
            {"profile": "openrouter", "temperature": 0},
            {"temperature": "server", "json_mode": "object"},
        ),
        (
            replace(PROVIDERS["anthropic"], most_branches=5),
            None,
            {"profile": "anthropic"},
            {"executor.json_mode": "prompt", "planner.json_mode": "prompt"},
        ),
        (Provider("", fields=STANDARD, thinks=True), None, {}, {"max_tokens": 16_384}),
    ],
    ids=lambda value: getattr(value, "profile", ""),
)
def test_doctor_recommends_exactly_the_changes_that_a_server_needs(
    provider, path, given, recommended
):
    report = examine(provider, path, **given)
    wanted = {
        f"model.{name}": provider.address(value) if name == "base_url" else value
        for name, value in recommended.items()
    }
    assert report.recommended == wanted
    verdict = report.findings[-1]
    assert report.fit and verdict.status == "failed"
    assert dict(re.findall(r"-p (\S+):=(\S+)", verdict.fix)) == {
        k: str(v) for k, v in wanted.items()
    }
    assert {each.status for each in report.once_applied()} == {"ok"}


def test_a_model_that_works_but_thinks_is_fit_and_gets_its_least_effort():
    report = examine(PROVIDERS["gemini-thinking"], profile="gemini")
    assert report.findings[-1].status == "ok" and report.recommended == {"model.effort": "low"}


def test_a_change_goes_to_the_role_whose_own_value_would_hide_it():
    report = examine(Provider("", viewer=Viewer("yxyx_1000")), locator__boxes="xyxy_1000")
    assert report.recommended["model.locator.boxes"] == "yxyx_1000"


def test_a_server_that_refuses_pictures_is_told_from_one_that_refuses_everything():
    report = examine(Provider("", viewer=Viewer(most_pictures=0)))
    assert [each.subject for each in report.findings] == ["model picture", "model"]
    assert "vision model" in report.findings[0].fix and not report.fit


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (refuses(404, "The model `mm` does not exist"), "its nearest are m"),
        (refuses(400, "Your credit balance is too low"), "credit balance"),
        (says({"shapes": [], "caption": None, "sure": True}, "abort"), "see its log"),
    ],
)
def test_a_fault_that_no_setting_mends_is_not_laid_to_the_model(answer, words):
    async def run():
        async with Server(answer) as server:
            return await probe(settings_with(server.url, name="mm"))

    report = asyncio.run(run())
    fault, verdict = report.findings
    assert words in f"{fault.detail} {fault.fix}" and "not of the model" in verdict.detail
    assert not report.recommended


def test_https_to_a_plain_server_is_named():
    async def refuse(_, writer):
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        await writer.drain()
        writer.close()

    async def run():
        async with await asyncio.start_server(refuse, "127.0.0.1", 0) as server:
            url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
            return await probe(settings_with(url, retries=0))

    assert "start model.base_url with http://" in asyncio.run(run()).findings[0].detail
