"""Users' own meshes, starting poses and mechanisms in a scene file."""

import itertools
import struct

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import ConvexHull
from support.world import RIG, pick, wait

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Pose
from motormind_ros.core.plan import Relation
from motormind_ros.sim.modelling.box_fitting import fit_boxes
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.tasks import forms
from motormind_ros.sim.tasks.goals import judge
from motormind_ros.sim.tasks.grammar import parse_goal
from motormind_ros.sim.tasks.history import History
from motormind_ros.sim.tasks.truth import relations
from motormind_ros.sim.world import World

QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
FACES = [face for a, b, c, d in QUADS for face in ((a, b, c), (a, c, d))]
BLOCK = "shape: block, size_m: [0.04, 0.04, 0.04], phrases: [block]"
CABINET = "c: {shape: cabinet, size_m: [0.2, 0.2, 0.1], phrases: [c]}"
CUP = "c: {shape: cup, size_m: [0.05, 0.05, 0.03], phrases: [c]}"
BEADS = "b: {shape: bead, size_m: [0.014, 0.014, 0.014], phrases: [b], inside: c, count: %d}"


def corners(low=(100, 0, 0), high=(160, 40, 20)):
    return np.array(list(itertools.product(*zip(low, high, strict=True))))


def obj(*boxes):
    lines = ["vt 0 0"]
    for box in boxes or [corners()]:
        lines += ["o part", *(f"v {x} {y} {z}" for x, y, z in box)]
        lines += ["f " + " ".join(f"{each - 8}/1" for each in quad) for quad in QUADS]
    return "\n".join(lines)


FORMATS = {
    "a.obj": obj().encode(),
    "windows.OBJ": ("\ufeff" + obj().replace("\n", "\r\n\r\n")).encode(),
    "text.stl": "".join(
        [
            "solid a\n",
            *(f"vertex {x} {y} {z}\n" for x, y, z in corners()[np.ravel(FACES)]),
            "endsolid",
        ]
    ).encode(),
    "binary.stl": b"solid".ljust(80)
    + struct.pack("<I", 12)
    + b"".join(struct.pack("<12fH", 0, 0, 0, *corners()[list(f)].ravel(), 0) for f in FACES),
    "a.msh": struct.pack("<4i24f36i", 8, 0, 0, 12, *corners().ravel(), *np.ravel(FACES)),
}


@pytest.fixture
def scene_of(tmp_path):
    def load(*objects, files=FORMATS, more=""):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        text = "version: 1\nobjects:\n" + "".join(f"  {each}\n" for each in objects) + more
        (tmp_path / "scene.yaml").write_text(text)
        return load_scene(tmp_path / "scene.yaml")

    return load


def mesh(keys, more=""):
    return f"m: {{shape: mesh, mesh: {{{keys}}}, phrases: [part], position_m: [0.4, 0]{more}}}"


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_object(scene_of, name):
    item = scene_of(mesh(f"file: {name}, unit: MM")).objects["m"]
    assert item.size_m == pytest.approx((0.06, 0.04, 0.02))
    assert len(item.mesh.geometry().corners) == 12
    assert np.abs(item.mesh.geometry().hulls[0]) == pytest.approx(np.full((8, 3), 0.5))


def test_a_mesh_is_scaled_stood_up_and_can_be_lifted(scene_of):
    scene = scene_of(mesh("file: a.obj, unit: cm, scale: 0.1, up: y", ", yaw_deg: 20"))
    assert scene.objects["m"].size_m == pytest.approx((0.06, 0.02, 0.04))
    world = World(scene, RIG, 0)
    assert world.still
    pick(world, "m", miss=(0.003, -0.003, 0.1))
    wait(world, 1)
    assert world.objects()["m"].lifted


@pytest.mark.parametrize(("seed", "count"), [(0, 6), (1, 12), (2, 30), (3, 500)])
def test_the_boxes_that_collide_lie_within_3_mm_of_any_hull(seed, count):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 3))
    points *= random.uniform(0.015, 0.04, 3) / np.linalg.norm(points, axis=1)[:, None]
    hull, boxes = ConvexHull(points), fit_boxes(points, 64)
    middles = points[hull.simplices].mean(axis=1)
    assert np.min([each.distances(middles) for each in boxes], axis=0).max() < 0.003
    tips = np.vstack([e.pose.apply(corners(-e.half_m, e.half_m)) for e in boxes])
    assert (tips @ hull.equations[:, :3].T + hull.equations[:, 3]).max() < 0.003


@pytest.mark.parametrize(
    ("library", "texture"),
    [
        ("t.mtl", ".\\my print.png"),
        ('"t.mtl"', "My Print.PNG"),
        (".\\t.mtl", "C:\\me\\my print.png"),
    ],
)
def test_a_materials_texture_is_found_and_the_right_way_up(scene_of, tmp_path, library, texture):
    image = Image.new("RGB", (8, 8), "blue")
    image.paste("red", (0, 4, 8, 8))
    image.save(tmp_path / "my print.png")
    files = {"t.obj": f"mtllib {library}\n{obj()}", "t.mtl": f"map_Kd {texture}\r\n"}
    files = {name: text.encode() for name, text in files.items()}
    geometry = scene_of(mesh("file: t.obj, unit: mm"), files=files).objects["m"].mesh.geometry()
    u, v = (geometry.texture_uv[0, 0] * (len(geometry.texture) - 1)).astype(int)
    assert geometry.texture[v, u].tolist() == [255, 0, 0]  # an OBJ's 0, 0 is the bottom left


def test_a_hollow_mesh_of_convex_parts_holds_things(scene_of):
    walls = [((0, 0, 0), (100, 100, 6)), ((0, 0, 0), (5, 100, 50)), ((95, 0, 0), (100, 100, 50))]
    files = {"bin.obj": obj(*(corners(*each) for each in walls)).encode()}
    keys = "file: bin.obj, unit: mm, collision: [bin.obj], hollow: true"
    objects = World(
        scene_of(mesh(keys), f"b: {{{BLOCK}, inside: m}}", files=files), RIG, 0
    ).objects()
    assert (Relation.IN, "b", "m") in relations(objects)
    assert objects["b"].clearance_m == pytest.approx(0.006, abs=0.0005)


@pytest.mark.parametrize(
    ("keys", "content", "cause"),
    [
        ("file: x.obj", obj().encode("utf-16"), "not UTF-8"),
        ("file: a.obj", b"", r"measures 60 x 40 x 20 m.*unit"),
        ("file: none.obj", b"", "cannot read .*none.obj"),
        ("file: x.glb", b"", "not an OBJ, STL or MSH"),
        ("file: x.obj", b"", "x.obj has no faces"),
        ("file: x.obj", b"v 0 0 0\nv 1,5 0 0", "line 2 is not valid"),
        ("file: x.obj", b"v 0 0 0\nf 1 2 3", "line 2 is not valid"),
        ("file: x.obj", b"v 0 0 nan\nf 1 1 1", "no finite number"),
        ("file: x.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", "is flat"),
        ("file: x.stl", FORMATS["binary.stl"][:-9], "cut short"),
        ("file: x.stl", bytes(80) + struct.pack("<I", 100_001) + bytes(5_000_050), "100,000 tri"),
        ("file: a.obj, texture: x.png", b"text", "x.png is no image"),
        ("file: text.stl, texture: x.png", b"", "no texture coordinates"),
        ("file: a.obj, collision: [x.obj]", obj(corners() / 1000).encode(), "one unit and one"),
        ("file: a.obj, hollow: true", b"", "needs `collision` parts"),
        ("fiel: a.obj", b"", "did you mean 'file'"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_mesh_is_refused_with_its_cause(scene_of, keys, content, cause):
    files = FORMATS | {
        f"x.{kind}": content for kind in ("obj", "stl", "png", "glb") if f"x.{kind}" in keys
    }
    with pytest.raises(UsageError, match=cause):
        scene_of(mesh(keys), files=files)


def test_lying_stacked_tilted_and_thin_things_start_at_rest(scene_of):
    scene = scene_of(
        "card: {shape: block, size_m: [0.09, 0.09, 0.001], mass_kg: 0.005, phrases: [card]}",
        f"top: {{{BLOCK}, on: low, yaw_deg: 30}}",
        f"low: {{{BLOCK}, on: card}}",
        "can: {shape: can, size_m: [0.05, 0.05, 0.1], phrases: [can], pitch_deg: 90}",
        f"tilted: {{{BLOCK}, roll_deg: 20}}",
    )
    world = World(scene, RIG, 0)
    objects = world.objects()
    assert world.time == 0 and all(each.settled for each in objects.values())
    assert {(Relation.ON, "top", "low"), (Relation.ON, "low", "card")} <= relations(objects)
    assert not objects["can"].upright and objects["tilted"].pose.rotation[2, 2] > 0.999


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([f"a: {{{BLOCK}, on: b}}"], "placed by 'b', which is not set out"),
        ([f"a: {{{BLOCK}, on: b}}", f"b: {{{BLOCK}, on: a}}"], "in a circle"),
        ([f"a: {{{BLOCK}}}", f"b: {{{BLOCK}, inside: a}}"], "which is solid"),
        ([f"a: {{{BLOCK}}}", f"b: {{{BLOCK}, on: a, fixed: true}}"], "'a' needs `fixed: true`"),
        ([f"a: {{{BLOCK}}}", f"b: {{{BLOCK}, relative_to: a}}"], "'b' starts .* mm inside"),
        ([f"a: {{{BLOCK}, latches: true}}"], "latches is for a button"),
        (["a: {shape: bowl, size_m: [0.1, 0.1, 0.002], phrases: [a]}"], "at least 0.01 m"),
        (
            ["a: {shape: button, size_m: [0.02, 0.02, 0.01], travel_m: 0.02, phrases: [a]}"],
            "travel",
        ),
        (["a: {shape: line, points_m: [[0, 0]], phrases: [a]}"], "two or more"),
        ([CABINET, "d: {shape: drawer, size_m: [0.1, 0.2, 0.05], inside: c, phrases: [d]}"], "fit"),
        ([CUP, BEADS % 30], "do not fit"),
        ([CUP, BEADS % 41], "count"),
    ],
)
def test_an_impossible_arrangement_is_refused_with_its_cause(scene_of, objects, cause):
    with pytest.raises(UsageError, match=cause):
        World(scene_of(*objects), RIG, 0)


def test_nothing_moves_a_fixed_object(scene_of):
    with pytest.raises(UsageError, match="'c' is fixed"):
        scene_of(CABINET, more="events: [{do: shift, target: c}]")
    with pytest.raises(UsageError, match="'c' is fixed"):
        World(scene_of(CABINET), RIG, 0).set_object("c", Pose())


def test_a_scene_file_states_the_answer_to_its_own_question(scene_of):
    scene = scene_of(CUP, more="goals: [{instructions: [was ist das], means: [answer Becher]}]")
    history = History(World(scene, RIG, 0).objects())
    verdicts = [
        judge(scene, "Was ist das?", history, each).holds for each in ("Ein Becher.", "Tee")
    ]
    assert verdicts == [True, False]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "Place the pen at the front-left corner of the mat",
            [(forms.Corner(False, True), "pen", "mat")],
        ),
        ("put a pen between the cup and the can", [(forms.Between("can"), "pen", "cup")]),
        ("arrange X, Y, and Z in a line", [(forms.Row(("x", "y", "z")), "x", "")]),
        ("turn the mug to face the bowl", [(forms.Facing(), "mug", "bowl")]),
        ("push the red button 2 times", [(forms.Press(2), "red button", "")]),
        ("pick up the cup and pour it into the bowl", [(forms.Pour(), "cup", "bowl")]),
        (
            "open the drawer, put the pen in it and close it",
            [
                (forms.Drawer(True), "drawer", ""),
                (None, "pen", "drawer"),
                (forms.Drawer(False), "drawer", ""),
            ],
        ),
        ("put everything in the box", [(None, "all things", "box")]),
        ("put the pen in the open box", [(None, "pen", "open box")]),
    ],
)
def test_other_wordings_are_understood(text, parts):
    assert [(each.form, each.subject, each.reference) for each in parse_goal(text)] == parts
