"""One object of a scene file: what it is, and where it starts."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, model_validator

from motormind_ros.core.validation import Section
from motormind_ros.sim.scene.meshes import MeshSource
from motormind_ros.sim.tasks.script import Coordinate, Name, Place

WALL_M = 0.004  # of whatever is hollow
MAX_BEADS = 40
THINNEST_M, LONGEST_M = 0.001, 0.5
LINE_WIDTH_M = 0.006
_SMALLEST_M = 0.01  # of a shape with walls, rims or other detail

Extent = Annotated[float, Field(ge=THINNEST_M, le=LONGEST_M)]
Share = Annotated[float, Field(ge=0, le=1)]
Angle = Annotated[float, Field(ge=-360, le=360)]


class Shape(Enum):
    """The kinds of object that the twin can build."""

    BLOCK = "block"
    CORN = "corn"
    BATTERY = "battery"
    BOWL = "bowl"
    PLATE = "plate"
    BOX = "box"
    CAN = "can"
    BOTTLE = "bottle"
    MUG = "mug"
    FRUIT = "fruit"
    SPONGE = "sponge"
    COVER = "cover"
    LAMP = "lamp"
    GLOW = "glow"
    RING = "ring"
    CYLINDER = "cylinder"
    CUP = "cup"
    MAT = "mat"
    MESH = "mesh"
    BEAD = "bead"
    LINE = "line"
    BUTTON = "button"
    SHELF = "shelf"
    CABINET = "cabinet"
    DRAWER = "drawer"
    HANDLE = "handle"

    @property
    def slides(self) -> bool:
        """It moves along one axis, in something that is fixed."""
        return self in (Shape.BUTTON, Shape.DRAWER)

    @property
    def is_signal(self) -> bool:
        """Mere light: it is out of sight until an animation uses it, and nothing can touch it."""
        return self in (Shape.GLOW, Shape.RING)

    @property
    def is_container(self) -> bool:
        return self in (Shape.BOWL, Shape.BOX, Shape.CUP, Shape.DRAWER)

    @property
    def is_dish(self) -> bool:
        return self in (Shape.BOWL, Shape.PLATE)

    @property
    def is_round(self) -> bool:
        """Seen from above."""
        turned = (Shape.CAN, Shape.BOTTLE, Shape.MUG, Shape.FRUIT, Shape.COVER, Shape.LAMP)
        plain = (Shape.CYLINDER, Shape.CUP, Shape.BEAD, Shape.BUTTON)
        return self.is_dish or self.is_signal or self in turned or self in plain

    @property
    def is_rod(self) -> bool:
        """Round about its x axis."""
        return self in (Shape.CORN, Shape.BATTERY)


_MAY_BE_THIN = (Shape.BLOCK, Shape.MAT, Shape.CYLINDER, Shape.MESH, Shape.LINE, Shape.BUTTON)
_BUILT_IN = (Shape.LINE, Shape.SHELF, Shape.CABINET, Shape.BUTTON, Shape.DRAWER, Shape.HANDLE)
_OWN_KEYS = {
    "mesh": (Shape.MESH,),
    "count": (Shape.BEAD,),
    "points_m": (Shape.LINE,),
    "travel_m": (Shape.BUTTON, Shape.DRAWER),
    "force_n": (Shape.BUTTON, Shape.DRAWER),
    "latches": (Shape.BUTTON,),
    "open_m": (Shape.DRAWER,),
}


class Variation(Section):
    """How far the seed may change an object, either way."""

    size: float = Field(default=0, ge=0, le=0.5, description="As a share; what it carries follows.")
    position_m: float = Field(default=0, ge=0, le=0.5, description="In x and y, if those are set.")
    yaw_deg: float = Field(default=0, ge=0, le=180, description="If that is set.")
    colour: Share = Field(default=0, description="In each of red, green and blue.")
    absent: Share = Field(default=0, description="The chance that it is not set out.")


class Item(Section):
    """One object of a scene file. Its frame is at the centre of its bounding box."""

    shape: Shape = Field(description="How it is built and painted.")
    mesh: MeshSource | None = Field(default=None, description="A mesh's files.")
    points_m: tuple[Place, ...] = Field(
        default=(), max_length=50, description="A line's corners, in its own frame."
    )
    size_m: tuple[Extent, Extent, Extent] = Field(description="Along its own x, y and z.")
    mass_kg: float = Field(default=0.05, ge=0.001, le=5, description="Its mass.")
    colour: tuple[Share, Share, Share] = Field(
        default=(0.7, 0.7, 0.7), description="Red, green and blue."
    )
    phrases: tuple[str, ...] = Field(min_length=1, description="What people call it.")
    position_m: tuple[Coordinate, Coordinate] | None = Field(
        default=None, description="A fixed x and y, in place of seeded ones."
    )
    yaw_deg: float | None = Field(default=None, description="A fixed turn, likewise.")
    roll_deg: Angle = Field(default=0, description="About its x axis, before the pitch.")
    pitch_deg: Angle = Field(default=0, description="About y, before the yaw.")
    height_m: float = Field(default=0, ge=0, le=0.5, description="Above whatever is to carry it.")
    on: Name | None = Field(default=None, description="The object on whose top it starts.")
    inside: Name | None = Field(default=None, description="The one on whose floor it starts.")
    relative_to: Name | None = Field(default=None, description="The one that it stands by.")
    fixed: bool = Field(default=False, description="Nothing can move it.")
    count: int = Field(default=1, ge=1, le=MAX_BEADS, description="Of beads.")
    travel_m: float | None = Field(default=None, ge=0.001, le=0.4, description="Its full stroke.")
    force_n: float = Field(default=3, ge=0.5, le=50, description="What it takes to move it.")
    latches: bool = Field(default=False, description="It stays down until the next press.")
    open_m: float = Field(default=0, ge=0, le=0.4, description="How far out it starts.")
    vary: Variation | None = Field(default=None, description="In place of the scene's.")

    @model_validator(mode="before")
    @classmethod
    def _sized(cls, given: Any, info: ValidationInfo) -> Any:
        """A mesh and a line have sizes of their own. The context is the scene file's folder."""
        if not isinstance(given, dict):
            return given
        typed = {str(key).strip().lower(): key for key in given}
        if "mesh" in typed and given[typed["mesh"]]:
            source = MeshSource.model_validate(given[typed["mesh"]]).found(info.context or Path())
            given = given | {typed["mesh"]: source}
            return given if "size_m" in typed else given | {"size_m": _size_of(source)}
        if "points_m" in typed and "size_m" not in typed:
            return given | {"size_m": (LINE_WIDTH_M, LINE_WIDTH_M, THINNEST_M)}
        return given

    @model_validator(mode="after")
    def _complete(self) -> "Item":
        kind = self.shape.value
        for key, shapes in _OWN_KEYS.items():
            if getattr(self, key) != Item.model_fields[key].default and self.shape not in shapes:
                owners = " or ".join(each.value for each in shapes)
                raise ValueError(f"{key} is for a {owners}, not a {kind}")
        if self.shape is Shape.HANDLE:
            raise ValueError("a drawer comes with its handle")
        if self.shape is Shape.MESH and self.mesh is None:
            raise ValueError("a mesh needs `mesh: {file: NAME.obj}`")
        if self.shape is Shape.LINE and len(set(self.points_m)) < 2:
            raise ValueError("a line needs two or more different points_m")
        if sum(each is not None for each in (self.on, self.inside, self.relative_to)) > 1:
            raise ValueError("give only one of on, inside and relative_to")
        if self.shape in (Shape.DRAWER, Shape.BEAD) and self.inside is None:
            raise ValueError(f"a {kind} needs `inside`, to name what holds it")
        if self.shape.slides and self.stroke_m > self.size_m[2 * (self.shape is Shape.BUTTON)]:
            raise ValueError(f"a {kind}'s travel_m cannot exceed its own size that way")
        if self.open_m > self.stroke_m:
            raise ValueError(f"open_m cannot exceed the travel of {self.stroke_m:g} m")
        if self.fixed and (self.shape.is_signal or self.shape is Shape.BEAD):
            raise ValueError(f"a {kind} cannot be fixed")
        return self

    @model_validator(mode="after")
    def _buildable(self) -> "Item":
        x, y, z = self.size_m
        if self.shape.is_round and x != y:
            raise ValueError(f"a {self.shape.value} is round, so its x and y sizes must be equal")
        if self.shape in (Shape.FRUIT, Shape.GLOW, Shape.BEAD) and x != z:
            raise ValueError(f"a {self.shape.value} needs three equal sizes")
        if self.shape is Shape.LAMP and z <= x:
            raise ValueError("a lamp must be taller than it is wide")
        if self.shape.is_rod and not x > y == z:
            raise ValueError(f"a {self.shape.value} needs equal y and z sizes, and a longer x")
        if min(x, y, z) < _SMALLEST_M and self.shape not in _MAY_BE_THIN:
            raise ValueError(f"a {self.shape.value}'s size_m must be at least {_SMALLEST_M} m")
        hollow = self.shape.is_dish or self.shape.is_container or self.shape is Shape.COVER
        if (hollow or self.shape in (Shape.SHELF, Shape.CABINET)) and min(x, y) < 0.04:
            raise ValueError(f"a {self.shape.value} must be at least 0.04 m wide")
        return self

    @property
    def is_loose(self) -> bool:
        """Whether it is free to move in every direction."""
        return not self.fixed and self.shape not in _BUILT_IN

    @property
    def is_container(self) -> bool:
        """Whether other things can be in it."""
        return self.shape.is_container or bool(self.mesh and self.mesh.hollow)

    @property
    def parent(self) -> str | None:
        """The object in whose frame its position and yaw are given."""
        return self.on or self.inside or self.relative_to

    @property
    def is_posed(self) -> bool:
        """Whether it starts in any other way than upright, and alone on the table."""
        return bool(self.parent or self.roll_deg or self.pitch_deg or self.height_m or self.mesh)

    @property
    def stroke_m(self) -> float:
        """How far a button goes down, or a drawer comes out."""
        usual_m = 0.4 * self.size_m[2] if self.shape is Shape.BUTTON else 0.75 * self.size_m[0]
        return self.travel_m or usual_m


def _size_of(source: MeshSource) -> tuple[float, ...]:
    size_m = source.size_m()
    if min(size_m) < THINNEST_M or max(size_m) > LONGEST_M:
        raise ValueError(
            f"{source.file.name} measures {' x '.join(f'{each:.3g}' for each in size_m)} m, but "
            f"each side must be {THINNEST_M} to {LONGEST_M} m; set the mesh's unit (m, cm, mm or "
            "in) or its scale"
        )
    return size_m
