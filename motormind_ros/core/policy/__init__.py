"""What a learned policy is shown and what its actions mean, by a mapping file."""
