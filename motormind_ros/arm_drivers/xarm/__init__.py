"""xarm_ros2's `xarm_api`, for the xArm6 and the UFACTORY 850."""
