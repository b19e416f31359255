# A tracked object's box in the base frame, which names the voxels in it.
string label
geometry_msgs/Pose pose
geometry_msgs/Vector3 size_m
