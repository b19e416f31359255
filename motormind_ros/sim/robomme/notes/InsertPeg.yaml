notes: >-
  The box has a hole through it, with a mouth in the middle of its left side and of its right
  side. The pegs lie where they lay at the start of the video. Find which peg was taken, the
  colour of the half that was gripped, and the side from which the other half went in. Grip that
  half 17 mm from its end with pick_at, and insert the other 38 mm deep. Another peg, half or side
  loses the task.
criteria: >-
  One end of the peg is in the box, from the side that the video shows.
