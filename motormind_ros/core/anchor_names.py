"""The anchors' names, which perception gives, the model writes and the executor acts on.

They are plain strings, as in the messages: a replacement for perception may offer others.
"""

ABOVE = "above_"  # how the name of every hover begins

# pick, and the first also for a move
ABOVE_TARGET = "above_target"
GRASP = "grasp"
LIFT = "lift"

# place
ABOVE_PLACE = "above_place"
BESIDE_PLACE = "beside_place"  # only where the payload slides the last of the way
PLACE = "place"
RETREAT = "retreat"

# push
ABOVE_PUSH = "above_push"
PUSH_START = "push_start"
PUSH_END = "push_end"

# a move that works a handle or a knob, which also ends at RETREAT
BEFORE_GRIP = "before_grip"
GRIP = "grip"
PULLED = "pulled"
PUSHED = "pushed"
BACKED_OFF = "backed_off"
