# One camera's frame in an observation, exactly as perception measured on it.
string observation_id
string camera
float64 arrival_s  # ROS time
float64[] pinhole  # fx, fy, cx and cy, in pixels
float64[] distortion  # OpenCV's coefficients
uint8[] colour_jpeg
uint8[] depth_png  # 16-bit millimetres, 0 where unmeasured; empty without depth
