notes: >-
  The stick hovers over a grid of discs, and the disc under it turns red. It starts over the first
  disc of the pattern, as in the video. Each move goes to a neighbouring disc, straight or
  diagonally, and there are up to seven. Trace through the middle of each disc in turn, 55 mm
  above it. The discs are 100 mm apart, so give one that the arm hides as an offset from another.
  Passing over another disc loses the task.
criteria: >-
  The log shows the same moves as the video, and the stick is over the last disc.
