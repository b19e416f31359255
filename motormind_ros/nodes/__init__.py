"""One thin rclpy shell for each node, and the parts that only nodes use."""
