"""Finding where the cameras and the table are, and checking a rig."""
