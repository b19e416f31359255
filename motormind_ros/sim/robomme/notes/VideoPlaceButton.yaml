notes: >-
  In the video the robot sets the cube on several discs, and presses the button between two of
  them. The disc that is meant is the last before that press, or the first after it. At the end
  two discs may change places: follow the disc, not its place. Do not press the button yourself.
  Setting the cube on another disc loses the task. Objects that look the same must be told apart
  by a box in the image.
criteria: >-
  The cube rests on the disc that the task means.
