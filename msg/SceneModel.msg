# What is occupied and what is unseen, as of one observation. core/scene/voxels.py reads it.
string epoch  # the controller's, at the observation
float64 stamp_s  # ROS time
string voxels  # compressed, and starts with its format's version
SceneObject[] objects
bool blind  # no camera has depth, so only located objects are known
