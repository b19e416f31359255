# Where an object is: an upright box in the base frame, and how well that is known.
string label
geometry_msgs/Vector3 centre_m
geometry_msgs/Vector3 size_m  # along the long axis, across it, and height
float64 yaw_rad  # of the long axis
float64 error_m  # horizontal error bar
float64 disagreement_m  # between views
string method  # depth, rays, plane, wrist or carried
string[] cameras
geometry_msgs/Vector3 velocity_m_s  # zero unless it was measured to move
