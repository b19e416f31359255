"""Reads OBJ, STL and MuJoCo's MSH files. MuJoCo's own readers refuse a text STL, and keep only the
first object of an OBJ."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array
from motormind_ros.core.validation import read_limited

MAX_MESH_BYTES = 16 * 2**20
MAX_TRIANGLES = 100_000  # the software renderer draws them for every frame
_STL_HEADER_BYTES = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


@dataclass(frozen=True, eq=False)
class Triangles:
    """A file's surface, in the file's own units."""

    corners: Array  # (N, 3, 3)
    parts: NDArray[np.int64]  # (N,): which of the file's objects each belongs to
    texture_uv: Array | None = None  # (N, 3, 2), with v counted from the image's top
    libraries: tuple[str, ...] = ()  # of materials


def read_triangles(path: Path) -> Triangles:
    """Raises `ValueError`, which names the file and the cause."""
    reader = {".obj": _obj, ".stl": _stl, ".msh": _msh}.get(path.suffix.lower())
    if reader is None:
        raise ValueError(f"{path.name} is not an OBJ, STL or MSH file; export it as one")
    content = file_bytes(path)
    try:
        found = reader(content)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    if not len(found.corners):
        raise ValueError(f"{path.name} has no faces")
    if not all(np.isfinite(e).all() for e in (found.corners, found.texture_uv) if e is not None):
        raise ValueError(f"{path.name} has a coordinate that is no finite number")
    return found


def file_bytes(path: Path) -> bytes:
    """Of a mesh, a texture or a material library. Raises `ValueError`."""
    try:
        content = read_limited(path, MAX_MESH_BYTES, "MiB")
    except UsageError as error:
        raise ValueError(error.message) from None
    if path.suffix.lower() in (".obj", ".mtl") and b"\0" in content:
        raise ValueError(f"{path.name} is not UTF-8 text; save it as that")
    return content


def textures_of(path: Path, triangles: Triangles) -> list[Path]:
    """The images that an OBJ's materials name. A library that was not copied with it names none."""
    found = []
    for library in filter(Path.is_file, (_named_by(path, each) for each in triangles.libraries)):
        for name in re.findall(r"(?im)^\s*map_kd\s+(.*\S)", _text(file_bytes(library))):
            plain = name.split()[-1] if name.startswith("-") else name  # after its options
            found.append(_named_by(library, plain))
    return list(dict.fromkeys(found))


def _named_by(path: Path, name: str) -> Path:
    """The file that one names. Another machine's path means the file of that name beside it."""
    given = path.parent / name.strip('"').replace("\\", "/")
    if given.is_file():
        return given
    beside = (e for e in path.parent.iterdir() if e.name.casefold() == given.name.casefold())
    return min(beside, default=given)


def _text(content: bytes) -> str:
    return "\n".join(content.decode("utf-8-sig", "replace").splitlines())


def _check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise ValueError(f"it has over {MAX_TRIANGLES:,} triangles; simplify it")


def _numbers(fields: list[str], count: int) -> list[float]:
    return [float(fields[index]) for index in range(count)]


def _index(field: str, count: int) -> int:
    """OBJ counts from 1, or back from the latest."""
    if not 0 < abs(number := int(field)) <= count:
        raise IndexError
    return number - 1 if number > 0 else count + number


def _obj(content: bytes) -> Triangles:
    points: list[list[float]] = []
    uvs: list[list[float]] = []
    faces: list[list[tuple[int, int]]] = []
    parts, libraries, part = [], [], 0
    for number, line in enumerate(_text(content).replace("\\\n", " ").split("\n"), 1):
        kind, *fields = line.partition("#")[0].split() or [""]
        try:
            if (kind := kind.lower()) == "v":
                points.append(_numbers(fields, 3))
            elif kind == "vt":
                uvs.append(_numbers([*fields, "0"], 2))
            elif kind == "f":
                pairs = [f"{each}/".split("/")[:2] for each in fields]
                ring = [
                    (_index(v, len(points)), _index(t, len(uvs)) if t else -1) for v, t in pairs
                ]
                faces += [[ring[0], *ring[at : at + 2]] for at in range(1, len(ring) - 1)]
                parts += [part] * (len(ring) - 2)
        except (ValueError, IndexError):
            raise ValueError(f"line {number} is not valid ({line.strip()!r:.60})") from None
        _check_count(len(faces))
        part += kind in ("o", "g")
        libraries += [" ".join(fields)] * (kind == "mtllib")
    indices = np.array(faces, int).reshape(-1, 3, 2)
    mapped = np.array([*uvs, [0, 0]])[indices[..., 1]] * (1, -1) + (0, 1) if uvs else None
    corners = np.array(points).reshape(-1, 3)[indices[..., 0]]
    return Triangles(corners, np.array(parts), mapped, tuple(libraries))


def _stl(content: bytes) -> Triangles:
    count = int.from_bytes(content[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    if len(content) == _STL_HEADER_BYTES + count * _STL_FACET.itemsize:
        _check_count(count)
        corners = np.frombuffer(content, _STL_FACET, offset=_STL_HEADER_BYTES)["corners"]
        return Triangles(corners.astype(float), np.zeros(count, int))
    text = _text(content).lower()
    listed = re.findall(r"\bvertex\s+(\S+)\s+(\S+)\s+(\S+)", text)
    if "endsolid" not in text or len(listed) % 3:
        raise ValueError("it is cut short, or is no STL file")
    _check_count(len(listed) // 3)
    return Triangles(np.array(listed, float).reshape(-1, 3, 3), np.zeros(len(listed) // 3, int))


def _msh(content: bytes) -> Triangles:
    counts = np.frombuffer(content[:16].ljust(16), "<u4").astype(np.int64)
    ends = 4 + np.cumsum(counts * (3, 3, 2, 3))
    if len(content) != 4 * ends[-1] or counts[2] not in (0, counts[0]):
        raise ValueError("it is cut short, or is not in MuJoCo's binary format")
    _check_count(counts[3])
    values, faces = np.frombuffer(content, "<f4"), np.frombuffer(content, "<u4")[ends[2] :]
    if (faces >= counts[0]).any():
        raise ValueError("a face names a vertex that is not there")
    points, faces = values[4 : ends[0]].astype(float).reshape(-1, 3), faces.reshape(-1, 3)
    uvs = values[ends[1] : ends[2]].astype(float).reshape(-1, 2)
    return Triangles(points[faces], np.zeros(len(faces), int), uvs[faces] if len(uvs) else None)
