"""Small pieces for writing MuJoCo's XML."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Pose, to_quaternion

Image = NDArray[np.uint8]

# Collision classes. The robot meets the table and objects, and its tool meets its shoulder.
ROBOT: dict[str, Any] = {"contype": 1, "conaffinity": 0}
SHOULDER: dict[str, Any] = {"contype": 5, "conaffinity": 0}
TOOL: dict[str, Any] = {"contype": 1, "conaffinity": 4}
SOLID: dict[str, Any] = {"contype": 2, "conaffinity": 3}
# Its contacts with the robot and with objects are listed, but within `gap` they carry no force.
INTANGIBLE: dict[str, Any] = {"contype": 0, "conaffinity": 3, "gap": 1000}
UNSEEN: dict[str, Any] = {"group": 3}  # a geom is only drawn unless it has a class


class Layer(IntEnum):
    """The geom groups among which a renderer chooses."""

    BODIES = 0
    SIGNALS = 1  # mere light, which casts no shadow
    DECALS = 2
    WOODEN_TABLE = 4
    PLAIN_TABLE = 5


def add(parent: Element, tag: str, **attributes: Any) -> Element:
    """Append a child element. An array's values are flattened and joined by spaces."""
    text = {key: " ".join(map(str, np.ravel(value))) for key, value in attributes.items()}
    return SubElement(parent, tag, text)


def placed(pose: Pose) -> dict[str, Any]:
    """A pose as MJCF's attributes, whose quaternion is w, x, y, z."""
    return {"pos": pose.position, "quat": np.roll(to_quaternion(pose.rotation), 1)}


@dataclass
class Assets:
    """Meshes and textures. The pixels are copied into the model once it is compiled."""

    element: Element
    images: dict[str, Image] = field(default_factory=dict)

    def material(self, image: Image, **attributes: Any) -> str:
        """Add a material with this RGB image as its texture, and return its name."""
        name = f"image{len(self.images)}"
        self.images[name] = image
        height, width, _ = image.shape
        add(
            self.element,
            "texture",
            name=name,
            type="2d",
            builtin="flat",
            width=width,
            height=height,
        )
        add(self.element, "material", name=name, texture=name, specular=0, **attributes)
        return name

    def mesh(self, **attributes: Any) -> str:
        """Add a mesh with these attributes of MJCF, and return its name."""
        name = f"mesh{len(self.element)}"
        add(self.element, "mesh", name=name, **attributes)
        return name

    def lathe(self, profile: list[tuple[float, float]], sides: int) -> str:
        """A mesh made by turning (radius, z) points about z. They run up its outside."""
        radius, z = np.array(profile).T[:, :, None]
        turn = np.linspace(0, 1, sides + 1)
        x, y = radius * np.cos(turn * 2 * np.pi), radius * np.sin(turn * 2 * np.pi)
        index = np.arange(x.size).reshape(x.shape)
        a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
        return self.mesh(
            vertex=np.stack(np.broadcast_arrays(x, y, z), axis=-1),
            texcoord=np.stack(np.broadcast_arrays(turn, (z - z.min()) / np.ptp(z)), axis=-1),
            face=np.stack([a, b, c, a, c, d], axis=-1),
            smoothnormal="true",
        )
