"""One thin rclpy shell for each node, and what the shells share."""
