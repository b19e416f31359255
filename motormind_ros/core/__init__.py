"""Values and rules. Nothing here imports ROS, an HTTP client or a simulator."""
