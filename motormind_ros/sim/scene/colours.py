"""What people call an object's colour."""

import colorsys
from collections.abc import Sequence

# Each hue's upper end, in degrees.
_HUES = {
    15: "red",
    42: "orange",
    70: "yellow",
    170: "green",
    255: "blue",
    295: "purple",
    340: "pink",
}
_GREY_SATURATION, _BLACK_VALUE, _WHITE_VALUE = 0.2, 0.2, 0.8
_BROWN_VALUE = 0.7  # brown is a dark orange
COLOURS = (*_HUES.values(), "brown", "black", "grey", "white")


def colour_name(rgb: Sequence[float]) -> str:
    """One of `COLOURS`, for red, green and blue from 0 to 1."""
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb)
    if value < _BLACK_VALUE:
        return "black"
    if saturation < _GREY_SATURATION:
        return "white" if value > _WHITE_VALUE else "grey"
    name = next((name for end_deg, name in _HUES.items() if 360 * hue < end_deg), "red")
    return "brown" if name == "orange" and value < _BROWN_VALUE else name
