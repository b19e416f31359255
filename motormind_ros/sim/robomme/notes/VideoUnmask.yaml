notes: >-
  The video shows the coloured cubes, and then containers appear over them. Nothing moves
  afterwards. Some containers may be empty. Lift one with pick. Lifting a wrong one loses
  the task. Set the first of two down on the table before you lift the second, and keep the last
  one in the jaws. Objects that look the same must be told apart by a box in the image.
criteria: >-
  The container that hid the last cube named is in the jaws. Any named before it was lifted and
  set down first.
