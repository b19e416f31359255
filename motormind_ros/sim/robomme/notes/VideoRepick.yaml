notes: >-
  In the video the robot lifts one cube and sets it down. Afterwards cubes may change places:
  follow that one. One repetition is a pick of it and a place on the table. Lifting another cube,
  one repetition too many, or an early press loses the task. Objects that look the same must be
  told apart by a box in the image.
criteria: >-
  The log shows exactly as many picks and places as the task names, and then one press. A press
  leaves no trace, so the log is the only evidence of it.
