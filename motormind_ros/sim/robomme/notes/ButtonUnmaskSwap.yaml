notes: >-
  The cubes show only for the first 1.5 s, and then containers appear over them. From 3.2 s, two
  containers change places with their cubes, up to three times, for 2.5 s each. Note where each
  cube is, and plan both presses as a stage of their own. Then look at the time from 3 s to 11 s,
  and follow each swap. Some containers may be empty. Lift one with pick. Lifting a wrong
  one loses the task. Set the first of two down on the table before you lift the second, and keep
  the last one in the jaws. Objects that look the same must be told apart by a box in the image.
criteria: >-
  Both buttons were pressed. The container that hid the last cube named is in the jaws. Any named
  before it was lifted and set down first. A press leaves no trace, so the log is the only
  evidence of it.
