"""Doctor tells a model that looks at its pictures from each way of failing to."""

import asyncio

import pytest
from support.model_server import SILENCE, Server, refuses, says, settings_with
from support.viewer import Viewer

from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.model.probe import probe


def examine(*script, owner="someone", frames=False, cameras=0, **settings):
    async def run():
        async with Server(*script, owner=owner) as server:
            memory = {"memory": MemorySettings(frames=frames)}
            given = settings_with(server.url, **settings).model_copy(update=memory)
            return await probe(given, cameras), server

    report, server = asyncio.run(run())
    return {finding.subject: finding for finding in report.findings}, server


def test_a_model_that_looks_is_fit_and_its_profile_is_named():
    found, _ = examine(Viewer(), owner="vllm")
    assert {finding.status for finding in found.values()} == {"ok"}
    assert list(found)[-1] == "model"
    assert found["model"].detail.startswith("fit")
    assert "-p model.profile:=vllm" in found["model"].detail


def test_an_answer_cached_from_an_earlier_picture_is_caught():
    """LMCache/LMCache issue 4086."""
    found, server = examine(Viewer(stuck=True))
    assert found["model sight"].status == "failed"
    assert "cache" in found["model sight"].fix
    assert found["model"].detail.startswith("unfit")
    red, blue = (request["messages"][1]["content"] for request in server.requests[2:4])
    assert red[1] == blue[1] and red[0] != blue[0]


@pytest.mark.parametrize("limit", [1, 4])
def test_a_limit_on_pictures_is_measured(limit):
    """vllm-project/vllm issue 13513."""
    found, _ = examine(Viewer(most_pictures=limit))
    assert found["model pictures"].status == found["model"].status == "failed"
    assert f"takes {limit} at once" in found["model pictures"].detail
    assert "may be provided" in found["model pictures"].detail


@pytest.mark.parametrize(("limit", "status"), [(17, "warning"), (18, "ok")])
def test_a_limit_that_only_remembered_frames_pass_is_a_warning(limit, status):
    found, _ = examine(Viewer(most_pictures=limit), frames=True)
    assert (found["model frames"].status, found["model"].status) == (status, "ok")
    assert "18 pictures" in found["model frames"].detail


def test_a_context_that_drops_the_first_frames_in_silence_is_a_warning():
    found, _ = examine(Viewer(keeps_last=12), frames=True)
    assert found["model frames"].status == "warning"


@pytest.mark.parametrize(("limit", "status"), [(7, "failed"), (8, "ok")])
def test_a_rig_of_eight_cameras_needs_a_server_that_takes_eight_pictures(limit, status):
    found, _ = examine(Viewer(most_pictures=limit), cameras=8)
    assert found["model pictures"].status == status


def test_pictures_that_are_dropped_silently_are_caught():
    found, _ = examine(Viewer(keeps_last=3))
    assert found["model pictures"].status == "failed"


@pytest.mark.parametrize("boxes", ["yxyx_1000", "xyxy_pixels", "yxyx_pixels", "xyxy_unit"])
def test_the_box_convention_is_found_and_the_printed_flag_works(boxes):
    """roboflow/inference pull request 2875."""
    found, _ = examine(Viewer(boxes))
    assert found["model boxes"].status == "failed"
    assert f"-p model.boxes:={boxes}" in found["model"].fix
    assert examine(Viewer(boxes), boxes=boxes)[0]["model"].status == "ok"


def test_an_ignored_cap_names_the_field_that_works():
    found, _ = examine(Viewer(), cap_field="max_completion_tokens")
    assert found["model token cap"].status == "warning"
    assert "-p model.cap_field:=max_tokens" in found["model"].detail


def test_a_model_that_writes_prose_is_unfit():
    found, _ = examine(says("It is a nice picture."))
    assert found["model schema"].status == found["model"].status == "failed"
    assert "no other convention fits" in found["model boxes"].detail


@pytest.mark.parametrize("answer", [refuses(404, "no such model"), SILENCE])
def test_a_broken_endpoint_is_reported_once(answer):
    found, server = examine(answer, timeout_s=0.5 if answer is SILENCE else 60)
    assert list(found) == ["model endpoint", "model"]
    assert server.url in found["model endpoint"].detail
    assert "not of the model" in found["model"].detail
    assert len(server.requests) <= 1


def test_no_model_is_one_failed_finding():
    (finding,) = asyncio.run(probe(settings_with(name=""))).findings
    assert finding.status == "failed" and "--base-url" in finding.fix


def test_each_distinct_endpoint_is_probed_once():
    found, server = examine(Viewer(), owner="vllm", monitor__name="small", planner__timeout_s=90)
    assert [request["model"] for request in server.requests] == ["m"] * 25 + ["small"] * 9
    assert "-p model.monitor.profile:=vllm" in found["model (monitor)"].detail


def test_the_memory_may_have_a_model_without_eyes():
    def serve(request):
        return Viewer(most_pictures=0 if request["model"] == "text" else 6)(request)

    found, _ = examine(serve, memory__name="text")
    assert {finding.status for finding in found.values()} == {"ok"}
    assert "model (memory) schema" in found
