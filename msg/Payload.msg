# What the jaws hold, as a box in the TCP frame.
string label
geometry_msgs/Pose pose_in_tcp
geometry_msgs/Vector3 size_m
bool round  # a cylinder about the box's z
