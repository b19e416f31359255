# One camera's enlarged crops of the marked objects, side by side in one picture.
string viewpoint  # the same until the camera moves, or the robot handles something
View sheet
Crop[] crops
