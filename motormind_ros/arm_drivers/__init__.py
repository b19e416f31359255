"""The `ArmDriver` of each arm: its ROS link, doctor's checks and its launch."""
