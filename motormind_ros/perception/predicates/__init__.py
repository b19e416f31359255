"""Whether required end states hold: true, false or unknown."""
