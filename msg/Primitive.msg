# One step of a batch, relative to the pose at which the step before it ends.
string kind
geometry_msgs/Vector3 translation_m  # move and push: along the base axes
geometry_msgs/Vector3 rotation_rad  # move: rotation vector in the base frame, about the TCP
float64 opening_m  # gripper: the gap to reach; 0 closes
float64 duration_s  # wait; move: if not 0, its least time, and no stop before the next such move
bool slow  # move: use the speed for work near contact

string KIND_MOVE="move"
string KIND_PUSH="push"
string KIND_GRIPPER="gripper"
string KIND_WAIT="wait"
string KIND_HOME="home"
