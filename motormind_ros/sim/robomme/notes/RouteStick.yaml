notes: >-
  Five discs lie in a row, with a post between each two. The stick starts over the first disc of
  the route, as in the video. Each move goes to a neighbouring disc, and passes the post between
  them either on the robot's side or on the far side. Trace 55 mm above the discs. For each move,
  pass two points 70 mm to that side of the row, beside the disc that you leave and the one that
  you go to, and then that disc's middle. Give those points as offsets from the discs. Another
  disc or side loses the task.
criteria: >-
  The log shows the same moves as the video, and the stick is over the last disc.
