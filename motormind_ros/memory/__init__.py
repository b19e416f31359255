"""What a mission remembers."""
