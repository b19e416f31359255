notes: >-
  The bin is the low square frame. A cube that is let go in it vanishes, so count by the log, and
  write one requirement with relation other. Any cube of the right colour will do. Some appear
  only later, one every 2.5 s, so plan in stages if too few show. One cube too many, or a press
  before the last cube, loses the task. Objects that look the same must be told apart by a box in
  the image.
criteria: >-
  The log shows as many cubes of each colour put in the bin as the task names, and then one press.
  Cubes in the bin have vanished. A press leaves no trace, so the log is the only evidence of it.
