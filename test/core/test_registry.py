"""An installed package adds to a seam, and a wrong name is answered with the right ones."""

import pytest
from support.plugins import install

from motormind_ros.core.errors import UsageError
from motormind_ros.core.registry import Registry
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.grasping.selection import make_grasp_planner
from motormind_ros.perception.segmentation.registry import make_segmenter

TOOLS = Registry("tool", "lab.tools", {"hammer": 1, "turn": "math:tau"})


def test_a_package_adds_a_name_but_replaces_none(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "saws", "X = 2", "[lab.tools]\nSaw = saws:X\nhammer = saws:X")
    assert [TOOLS.get(name) for name in (" SAW", "hammer", "turn")] == pytest.approx(
        [2, 1, 6.2831853]
    )
    with pytest.raises(UsageError, match="choices are hammer, saw, turn; did you mean 'saw'"):
        TOOLS.check("saws")


def test_a_broken_package_fails_only_when_it_is_chosen(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "drills", "import no_such", "[lab.tools]\ndrill = drills:X")
    TOOLS.check("drill")
    assert TOOLS.get("hammer") == 1
    with pytest.raises(UsageError, match=r"drills:X does not load.*no_such"):
        TOOLS.get("drill")


def test_a_name_that_two_packages_claim_is_refused(tmp_path, monkeypatch):
    for module in "ours", "theirs":
        install(tmp_path, monkeypatch, module, "X = 2", f"[lab.tools]\nfile = {module}:X")
    with pytest.raises(UsageError, match="ours:X and theirs:X"):
        TOOLS.get("file")


def test_settings_choose_an_outside_segmenter_and_grasp_planner(tmp_path, monkeypatch):
    source = "masks = lambda settings, subscribe: 'masks'\ngrasps = lambda settings: 'grasps'"
    points = (
        "[motormind_ros.segmenters]\nlab = vision:masks\n"
        "[motormind_ros.grasp_planners]\nlab = vision:grasps"
    )
    install(tmp_path, monkeypatch, "vision", source, points)
    settings = PerceptionSettings(segmenter="lab", grasp_planner="Lab")
    assert (make_segmenter(settings), make_grasp_planner(settings)) == ("masks", "grasps")
