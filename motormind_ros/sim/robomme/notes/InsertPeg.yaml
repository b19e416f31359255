notes: >-
  The box has a hole through it, with a mouth in the middle of its left side and of its right
  side. The pegs lie where they lay at the start of the video. Find which peg was taken, the
  colour of the half that was gripped, and the side from which the other half went in. Grip that
  half 15 mm from its end, and insert the other 40 mm deep. Keep hold of the peg. Another peg,
  half or side loses the task.
criteria: >-
  The peg is in the jaws, and its free end is in the box, from the side that the video shows.
