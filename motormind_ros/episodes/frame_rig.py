"""The rig that goes with a frame folder: where its table and its objects are, for an arm."""

from collections.abc import Sequence

import numpy as np

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Table
from motormind_ros.episodes.frame_folder import INFO, FrameFolder

_FEWEST_PIXELS = 10  # with depth, for a median to mean something


def table_of(folder: FrameFolder) -> Table:
    """In the folder's base frame: its rig's, or else the plane z = 0."""
    return folder.rig.table if folder.rig else Table.model_validate({"height_m": 0})


def place_of(folder: FrameFolder, box: Sequence[float]) -> Array:
    """Roughly the x and y, in the folder's base frame, of what a box of the main camera shows.

    That is the median of the depth in the box's middle, or without depth where the middle's ray
    meets the table.
    """
    frame, camera = folder.main, folder.info.pose
    low, high = np.reshape(box, (2, 2))
    middle, quarter = (low + high) / 2, (high - low) / 4
    if frame.depth_m is not None:
        corners = np.clip([middle - quarter, middle + quarter + 1], 0, frame.rgb.shape[1::-1])
        (left, top), (right, bottom) = corners.astype(int)
        window = frame.depth_m[top:bottom, left:right]
        rows, columns = np.nonzero(np.isfinite(window))
        if len(rows) >= _FEWEST_PIXELS:
            rays = frame.intrinsics.rays(np.column_stack([columns + left, rows + top]))
            return np.median(camera.apply(rays * window[rows, columns, None])[:, :2], axis=0)
    ray = camera.rotation @ frame.intrinsics.rays(middle)[0]
    drop_m = camera.position[2] - float(table_of(folder).z_at(camera.position))
    if ray[2] >= 0 or drop_m <= 0:
        raise UsageError(
            f"{folder.path / INFO}: the box {list(box)} has no depth, and by camera_to_base it "
            "does not look down at the table"
        )
    return (camera.position - ray * drop_m / ray[2])[:2]
