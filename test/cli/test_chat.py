"""`motormind chat` runs a mission for each line, however its input was saved."""

import asyncio
import os

import pytest
from support.lockstep import QUICK, Lockstep
from support.logic import in_loop

from motormind_ros.cli.chat import Chat
from motormind_ros.cli.lines import MOST_CHARACTERS, LineReader
from motormind_ros.cli.main import main
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.memory import Brief
from motormind_ros.nodes.clients.mission import MissionClient

TWO_CUBES = """
version: 1
objects:
  red: {shape: block, size_m: [0.03, 0.03, 0.03], mass_kg: 0.03, colour: [0.8, 0.1, 0.1],
        phrases: [red cube, cube], position_m: [0.42, -0.15]}
  blue: {shape: block, size_m: [0.03, 0.03, 0.03], mass_kg: 0.03, colour: [0.1, 0.2, 0.8],
         phrases: [blue cube, cube], position_m: [0.42, 0.1]}
"""


@pytest.fixture
def reader_of(tmp_path):
    def reader(data):
        (tmp_path / "input").write_bytes(data)
        opened.append(os.open(tmp_path / "input", os.O_RDONLY))
        return LineReader(opened[-1])

    opened = []
    yield reader
    for each in opened:
        os.close(each)


async def lines_of(reader):
    lines = []
    while (line := await reader.next(asyncio.Event())) is not None:
        lines.append(line)
    return list(filter(None, lines))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@in_loop
async def test_lines_are_the_same_however_they_were_saved(reader_of, encoding, ending):
    text = ending.join([" heb den Würfel ", "", "é" * 5000, "last"])
    assert await lines_of(reader_of(text.encode(encoding))) == [
        "heb den Würfel",
        "é" * 5000,
        "last",
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        *(("Würfel\n".encode(each), "not UTF-8") for each in ("cp1252", "utf-16")),
        (b"x" * 2 * MOST_CHARACTERS, "has over"),
    ],
    ids=["cp1252", "utf-16", "endless"],
)
@in_loop
async def test_what_is_no_line_of_text_is_refused_by_its_cause(reader_of, data, cause):
    with pytest.raises(MotorMindError, match=cause):
        await lines_of(reader_of(data))


def test_settings_for_a_running_graph_are_refused(capsys):
    assert main(["chat", "-p", "safety.dry_run:=true"]) == 2
    assert "cannot change its settings" in capsys.readouterr().err


def test_a_conversation_asks_which_follows_up_answers_and_forgets(tmp_path, reader_of, capsys):
    (tmp_path / "scene.yaml").write_text(TWO_CUBES)
    script = ["pick up the cube", "the blue one", "# a remark", "?!", "put it back"]
    script += ["How many red things are there?", "/FORGET", "put it back", "/quit", "never read"]
    chat = Chat(reader_of("\n".join(script).encode()), Brief(), to_stderr=False)
    graph = Lockstep(tmp_path / "scene.yaml", 0, QUICK)
    graph.with_graph(lambda each: chat.talk(MissionClient(each.link), asyncio.Event()))
    asked, _, _, _, count, forgotten = chat.missions
    assert [each["cause"] or each["outcome"] for each in chat.missions] == [
        *("ambiguous", "succeeded", "failed", "succeeded", "succeeded", "impossible")
    ], graph.story
    assert asked["question"] == "Which cube do you mean: the red cube or the blue cube?"
    assert (count["answer"], count["truth"]) == ("I count 1.", True)
    assert asked["motion_s"] == count["motion_s"] == forgotten["motion_s"] == 0
    assert graph.world.objects()["blue"].pose.position[:2] == pytest.approx([0.42, 0.1], abs=0.015)
    assert "Answer:    I count 1." in capsys.readouterr().out
