# Where an object stood before a mission worked on it.
string phrase
Fix fix
float64 turned_rad  # by the gripper in that mission, about the base's z
