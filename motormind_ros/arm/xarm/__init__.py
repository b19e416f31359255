"""UFACTORY's six-joint arms and the xArm Gripper, behind xarm_ros2."""
