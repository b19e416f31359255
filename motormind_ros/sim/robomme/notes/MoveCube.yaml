notes: >-
  The video shows one of three ways: the cube is carried, it is pushed by the closed fingers, or
  it is hooked along the table with the peg. Look closely at whether the cube leaves the table.
  The objects now lie elsewhere than in the video. To hook, grip the peg 45 mm from the end that
  is nearer to the robot, and set it down on the table afterwards. The task counts only once the
  jaws are over 40 mm apart. A place opens them less, so after a push or a hook, end with a move
  that opens them fully. Another way than the one shown loses the task.
criteria: >-
  The cube is on the disc, it got there in the way that the video shows, and the jaws are over
  40 mm apart.
