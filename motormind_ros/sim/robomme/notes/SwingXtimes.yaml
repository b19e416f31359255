notes: >-
  The targets are the two grey and white discs, which turn red when visited. Right and left are
  the robot's. Carry the cube 40 mm above the middle of the right disc and then of the left one:
  that is one repetition, and one trace can hold them all. Then set the cube down on the left
  disc, and press. One visit too many, another cube, or an early press loses the task.
criteria: >-
  The log shows the cube carried right and then left as often as the task names, then set down,
  and then one press. A press leaves no trace, so the log is the only evidence of it.
