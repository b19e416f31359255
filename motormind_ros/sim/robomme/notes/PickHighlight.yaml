notes: >-
  White discs show under some cubes from 0.5 s to 5 s only. Plan the press as a stage of its own,
  and then look back at that time. Lift each marked cube once. Set each down on the table before
  the next, and keep the last one in the jaws. Lifting an unmarked cube loses the task. Objects
  that look the same must be told apart by a box in the image.
criteria: >-
  The button was pressed, and then each cube that had a white disc was lifted. The last is in the
  jaws. A press leaves no trace, so the log is the only evidence of it.
