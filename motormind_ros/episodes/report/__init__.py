"""A mission, or a folder of them, as HTML that needs no other file and no network."""
