"""The geometry of long objects in the jaws: gripping one, hooking with it and inserting it."""
