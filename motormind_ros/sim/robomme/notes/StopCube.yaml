notes: >-
  A cube slides to and fro over the purple and white disc from the start, at a steady rhythm. It
  is first over the disc after 1.5, 2 or 3 s, and again after three, five, seven and nine times as
  long. Watch the disc for the first second or so: the cube sets out from one end, and the sooner
  it nears the disc, the quicker the rhythm. The arm needs 3 s to reach the button, so do not
  watch for longer than you must. Then use press_at, with the moment of the visit that the task
  names. There is only one try.
criteria: >-
  The cube stands still on or at the disc.
