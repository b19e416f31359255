# One camera's picture, as a model is shown it.
string camera
string mount  # fixed or wrist
uint32 width
uint32 height
uint8[] jpeg
float64 arrival_s  # ROS time
