"""What occupies space: the things on the table, the robot, and what its jaws hold."""
