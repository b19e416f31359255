notes: >-
  The target is the purple and white disc. One repetition is a pick and a place on the disc, even
  when the cube lies there already. Lifting another cube, one repetition too many, or an early
  press loses the task.
criteria: >-
  The log shows exactly as many picks and places as the task names, and then one press. The cube
  is on the disc. A press leaves no trace, so the log is the only evidence of it.
