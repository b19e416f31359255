"""The anchors' names that the executor itself acts on. A skill may offer others of its own."""

ABOVE = "above_"  # how the name of every hover begins

ABOVE_TARGET = "above_target"  # where a provisional estimate is refined from
GRASP = "grasp"  # gives the jaws' gap for an `open`
LIFT = "lift"

ABOVE_PLACE = "above_place"
BESIDE_PLACE = "beside_place"  # only where the payload slides the last of the way
PLACE = "place"  # a release far from it is rejected
RETREAT = "retreat"

VIEWPOINT = "viewpoint"  # offered alone: from there a camera sees what was hidden
