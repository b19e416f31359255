"""Check a rig, a model or both, and name the fix for each fault. Nothing moves."""

import argparse
import asyncio
import dataclasses
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from motormind_ros.calibration.board import SQUARE_M
from motormind_ros.cli import options
from motormind_ros.cli.calibrate import add_square
from motormind_ros.core.asking import Role
from motormind_ros.core.errors import UsageError
from motormind_ros.core.findings import Finding, Recommendation
from motormind_ros.core.formatting import printable
from motormind_ros.doctor.examine import examine
from motormind_ros.doctor.policy import check_policy
from motormind_ros.doctor.rig import check_rig
from motormind_ros.doctor.segmenter import check_segmenter
from motormind_ros.doctor.settings_file import update_settings
from motormind_ros.launcher.processes import joined, running
from motormind_ros.model.keys import Key
from motormind_ros.ros.graph import SIM
from motormind_ros.ros.setup import STAND_IN, Setup

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The shared flags, the board's size and `--write`."""
    options.add_shared(parser)
    add_square(parser)
    parser.add_argument(
        "--write",
        type=Path,
        metavar="FILE",
        help="put the model's settings, those of -p and the recommended ones in this settings file",
    )


def run(args: argparse.Namespace) -> int:
    """Exits with 1 if any check failed."""
    path = args.write and args.write.expanduser()
    if path and path.exists():  # what it holds will apply, so that is checked too
        args.settings = [path, *args.settings]
    setup = options.setup_from(args)
    if path and not _has_model(setup):
        raise UsageError("--write saves a model's settings: give --base-url URL --model NAME")
    if setup.rig_path is None and not _has_model(setup):
        raise UsageError(
            "nothing to check: give --rig FILE or --sim SCENE, or --base-url URL --model NAME"
        )
    square_m = args.square_mm / 1e3 if args.square_mm else SQUARE_M
    findings = asyncio.run(_findings(setup, square_m))
    if _has_model(setup):
        findings += _model_findings(setup, path, _other_settings(args, setup, findings))
    healthy = all(each.status != "failed" for each in findings)
    if args.json:
        options.emit(args, {"ok": healthy, "findings": [*map(_as_json, findings)]}, "")
    else:
        _show(findings)
    return 0 if healthy else 1


def _as_json(finding: Finding) -> dict[str, str]:
    return {each.name: getattr(finding, each.name) for each in dataclasses.fields(Finding)}


def _other_settings(
    args: argparse.Namespace, setup: Setup, findings: list[Finding]
) -> dict[str, Any]:
    """Those that were typed, under which the model was judged, and those that the rig calls for."""
    typed = {pair.partition(":=")[0].strip().lower() for pair in args.parameters}
    values = {name: value for name, value in setup.overrides.items() if name in typed}
    return values | {
        each.setting: each.value for each in findings if isinstance(each, Recommendation)
    }


def _has_model(setup: Setup) -> bool:
    """The stand-in sees only the twin's frames, so it could not answer a probe."""
    endpoints = [setup.settings.model.endpoint(role) for role in Role]
    return any((each.name or each.base_url) and each.name != STAND_IN for each in endpoints)


async def _findings(setup: Setup, square_m: float) -> list[Finding]:
    findings = await check_segmenter(setup.settings.perception)
    if setup.rig_path is not None:
        findings += check_rig(setup.rig)
        findings += await check_policy(setup.settings.policy, setup.rig)
        about = setup.rig, setup.settings, square_m
        if setup.in_sim:
            async with running(setup, nodes=(SIM,)) as graph:
                findings += await graph.watching(examine(graph.link, *about))
        else:
            async with joined() as link:
                findings += await examine(link, *about)
    return findings


def _model_findings(setup: Setup, path: Path | None, others: dict[str, Any]) -> list[Finding]:
    from motormind_ros.model.probe import probe  # its HTTP client is slow to import

    cameras = len(setup.rig.cameras) if setup.rig_path else 0
    report = asyncio.run(probe(setup.settings, cameras))
    if path is None:
        return report.findings
    subject = "settings file"
    if not report.fit:
        detail = f"{path} was not written, because a model is unfit"
        return [*report.findings, Finding(subject, "warning", detail)]
    values = {name: value for name, value in setup.overrides.items() if name.startswith("model.")}
    values |= others | report.recommended
    try:
        _refuse_keys(setup, values)
        backup = update_settings(path, values)
    except UsageError as error:
        return [*report.findings, Finding(subject, "failed", error.message)]
    kept = f", and its old version is {backup.name}" if backup else ""
    detail = f"{path} holds the settings{kept}; give --settings {path}, or settings:={path}"
    return [*report.once_applied(), Finding(subject, "ok", detail)]


def _refuse_keys(setup: Setup, values: dict[str, Any]) -> None:
    """A gateway may take its key in the path, where the settings' own checks cannot know it."""
    for variable in {setup.settings.model.endpoint(role).api_key_env for role in Role}:
        for name, value in values.items():
            if Key(variable).hide_in_answer(str(value)) != str(value):
                raise UsageError(f"nothing was written, because {name} holds the key in {variable}")


def _show(findings: list[Finding]) -> None:
    table = Table("Check", "Result", box=None, pad_edge=False)
    table.add_column("Detail", overflow="fold")
    for each in findings:
        detail = Text(printable(each.detail))
        if each.fix:
            detail.append(f"\nFix: {printable(each.fix)}", "bold")
        table.add_row(
            Text(printable(each.subject)), Text(each.status, _STYLES[each.status]), detail
        )
    counts = [f"{sum(each.status == status for each in findings)} {status}" for status in _STYLES]
    Console(highlight=False).print(table, ", ".join(counts))
