"""The twin, which impersonates the drivers, and the stand-in model."""
