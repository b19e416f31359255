"""The arm interface, batch execution and the xarm_ros2 implementation."""
