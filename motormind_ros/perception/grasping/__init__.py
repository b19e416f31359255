"""Grasp candidates from an object's points and the scene."""
