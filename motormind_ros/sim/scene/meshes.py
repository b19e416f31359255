"""A scene file's mesh: its files, and their geometry in a box with sides of 1."""

import functools
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field

from motormind_ros.core.geometry import Array, from_rpy
from motormind_ros.core.validation import Section
from motormind_ros.sim.scene.mesh_files import file_bytes, read_triangles, textures_of

MAX_PARTS = 64
MAX_TEXTURE_PIXELS = 64 * 10**6
_TEXTURE_PX = 512  # more than a camera resolves, and a power of two, which is sampled fastest
_UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_FLAT_SHARE = 1e-4  # of the whole mesh: a part that is thinner has no convex hull
_STRAY_SHARE = 0.25  # of the whole mesh: a part that stands out farther belongs to another
_HULL_DIRECTIONS = 200  # a hull keeps the farthest vertex in each, so it is within 1.5% of a sphere


@dataclass(frozen=True, eq=False)
class Geometry:
    """Centred on its bounding box, and divided by that box's `size`, in the file's unit."""

    size: Array
    corners: Array  # (N, 3, 3), of the triangles that are drawn
    texture_uv: Array | None  # (N, 3, 2)
    texture: NDArray[np.uint8] | None  # RGB
    hulls: tuple[Array, ...]  # the vertices (N, 3) of each convex part that collides


class MeshSource(Section):
    """Paths are relative to the scene file."""

    file: Path = Field(description="An OBJ, STL or MSH file.")
    unit: Literal["m", "cm", "mm", "in"] = Field(default="m", description="Of its numbers.")
    scale: float = Field(default=1, gt=0, le=1000, description="On top of the unit.")
    up: Literal["y", "z"] = Field(default="z", description="The file's axis that points up.")
    texture: Path | None = Field(default=None, description="By default, its material's image.")
    collision: tuple[Path, ...] = Field(
        default=(),
        max_length=MAX_PARTS,
        description="Each object in these files is a convex part. By default, the mesh's hull.",
    )
    hollow: bool = Field(default=False, description="Things can be in it.")

    def found(self, folder: Path) -> "MeshSource":
        """With absolute paths. Raises `ValueError` if a file cannot be used."""

        def whole(path: Path) -> Path:
            return (folder / str(path).replace("\\", "/")).absolute()

        if self.hollow and not self.collision:
            raise ValueError("a hollow mesh needs `collision` parts, since its hull has no hollow")
        paths = {"file": whole(self.file), "texture": self.texture and whole(self.texture)}
        source = self.model_copy(update={**paths, "collision": tuple(map(whole, self.collision))})
        source.geometry()
        return source

    def geometry(self) -> Geometry:
        """Read once for each process."""
        return _geometry(self)

    def size_m(self) -> tuple[float, ...]:
        """Of its bounding box, as the file, the unit and the scale give it."""
        return tuple((self.geometry().size * _UNITS_M[self.unit] * self.scale).tolist())


@functools.lru_cache(100)
def _geometry(source: MeshSource) -> Geometry:
    turn = from_rpy(np.pi / 2 * (source.up == "y"), 0, 0).round()
    drawn = read_triangles(source.file)
    corners = drawn.corners @ turn.T
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    centre, size = (low + high) / 2, high - low
    if size.min() <= _FLAT_SHARE * size.max():
        raise ValueError(f"{source.file.name} is flat; give it a thickness")
    parts = [] if source.collision else [(source.file, corners)]
    for path in source.collision:
        solid = read_triangles(path)
        if len(parts) + len(labels := np.unique(solid.parts)) > MAX_PARTS:
            raise ValueError(f"{source.file.name} has over {MAX_PARTS} collision parts")
        parts += [(path, solid.corners[solid.parts == each] @ turn.T) for each in labels]
    hulls = tuple(_hull(path, (each.reshape(-1, 3) - centre) / size) for path, each in parts)
    images = [source.texture] if source.texture else textures_of(source.file, drawn)
    if len(images) > 1:
        raise ValueError(f"{source.file.name} has {len(images)} textures; bake them into one")
    if images and drawn.texture_uv is None:
        raise ValueError(f"{source.file.name} has no texture coordinates for {images[0].name}")
    texture = _texture(images[0]) if images else None
    return Geometry(size, (corners - centre) / size, drawn.texture_uv, texture, hulls)


def _hull(path: Path, points: Array) -> Array:
    if np.abs(points).max() > 0.5 + _STRAY_SHARE:
        raise ValueError(f"{path.name} lies outside its mesh; they need one unit and one origin")
    index = np.arange(_HULL_DIRECTIONS) + 0.5
    z, turn = 1 - 2 * index / _HULL_DIRECTIONS, np.pi * (1 + np.sqrt(5)) * index
    around = np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z]
    )
    points = np.unique(points, axis=0)
    ways = np.vstack([around, np.eye(3), -np.eye(3)])
    kept: Array = points[np.unique([np.argmax(points @ way) for way in ways])]
    if len(kept) < 4 or np.linalg.svd(kept - kept.mean(axis=0))[1][-1] < _FLAT_SHARE:
        raise ValueError(f"{path.name} has a flat part, which cannot collide; give it a thickness")
    return kept


def _texture(path: Path) -> NDArray[np.uint8]:
    try:
        with Image.open(io.BytesIO(file_bytes(path))) as image:
            if image.width * image.height > MAX_TEXTURE_PIXELS:
                raise Image.DecompressionBombError
            return np.array(image.convert("RGB").resize((_TEXTURE_PX, _TEXTURE_PX)))
    except Image.DecompressionBombError:
        raise ValueError(f"{path.name} has over {MAX_TEXTURE_PIXELS // 10**6} megapixels") from None
    except OSError:
        raise ValueError(f"{path.name} is no image that can be read; save it as PNG") from None
