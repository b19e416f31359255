"""From marks in images, and from offsets to objects, to places in the base frame."""
