# A box in the base frame, in which the robot is meant to meet something.
string label
geometry_msgs/Pose pose
geometry_msgs/Vector3 size_m
string how
bool round  # a cylinder about the box's z

string HOW_TOUCH="touch"  # the fingers and the payload may
string HOW_PUSH="push"  # the tool may, and the thing slides ahead of it
string HOW_WORK="work"  # the tool may, since the thing is built in and moves with it
