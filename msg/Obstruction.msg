# What a path would meet.
string text
string part  # of the robot: fingers, palm, camera 'NAME', payload, link N, or pushed 'NAME'
string obstacle  # a tracked object's phrase, or a limit of the rig; empty if it has no name
geometry_msgs/Vector3 place_m  # in the base frame
geometry_msgs/Pose tcp  # where the TCP would be then
bool unseen  # no camera has seen that space
uint32 step  # index of the primitive
