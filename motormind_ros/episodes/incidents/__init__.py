"""A mission's collisions and refusals: where they were, and which measurement they rest on."""
