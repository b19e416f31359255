"""Missions as bags."""
