"""Perception measured on saved RGB-D frames. docs/real-frames.md defines the measure."""
