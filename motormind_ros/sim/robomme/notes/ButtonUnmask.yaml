notes: >-
  The cubes show only for the first 1.5 s, and then containers appear over them. Note where each
  cube is, and plan the press as a stage of its own. Some containers may be empty. A pick lifts
  one by itself. Lifting a wrong one loses the task. Set the first of two down on the table before
  you lift the second, and keep the last one in the jaws. Objects that look the same must be told
  apart by a box in the image.
criteria: >-
  The button was pressed. The container that hid the last cube named is in the jaws. Any named
  before it was lifted and set down first. A press leaves no trace, so the log is the only
  evidence of it.
