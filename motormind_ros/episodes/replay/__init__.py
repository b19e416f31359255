"""Runs today's nodes on a recorded mission's inputs, and compares what they decide."""
