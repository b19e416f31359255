"""Missions as a LeRobotDataset v3."""
