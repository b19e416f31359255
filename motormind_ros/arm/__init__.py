"""The arm interface, its kinematics, batch execution, and each arm's logic without ROS."""
