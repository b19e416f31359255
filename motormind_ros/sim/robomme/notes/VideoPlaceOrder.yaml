notes: >-
  In the video the robot sets the cube on several discs in turn, and last on the bare table. Count
  only the discs; the press between them does not matter. At the end two discs may change places:
  follow the disc, not its place. Setting the cube on another disc loses the task. Objects that
  look the same must be told apart by a box in the image.
criteria: >-
  The cube rests on the disc that the task means.
