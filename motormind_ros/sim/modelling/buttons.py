"""Counts the presses of a scene's buttons, and holds down those that latch."""

from typing import Any

from motormind_ros.sim.modelling.fixtures import spring_n_m
from motormind_ros.sim.scene import Item

# As shares of the travel. A latched button rests lower, so it is ready again lower too.
_CLICK, _READY, _LATCHED, _READY_LATCHED = 0.5, 0.25, 0.3, 0.35


class Button:
    """Call `update` after every step of the physics."""

    def __init__(self, item: Item, model: Any, body: int) -> None:
        self.presses = 0
        self._item, self._ready = item, True
        self._position = model.jnt_qposadr[model.body_jntadr[body]]
        self._force = model.body_dofadr[body]

    def update(self, data: Any) -> None:
        """A press counts at half of the travel, once the button has come back up."""
        item = self._item
        share = data.qpos[self._position] / item.stroke_m
        if self._ready and share >= _CLICK:
            self.presses, self._ready = self.presses + 1, False
            hold_n = spring_n_m(item) * item.stroke_m * (1 + _LATCHED)
            data.qfrc_applied[self._force] = hold_n * self._is_latched()
        elif not self._ready:
            self._ready = share < (_READY_LATCHED if self._is_latched() else _READY)

    def _is_latched(self) -> bool:
        return self._item.latches and self.presses % 2 == 1
