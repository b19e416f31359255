"""Checks during work that each camera is where the rig says. `checker.py` combines the rest."""
