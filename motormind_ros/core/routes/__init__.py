"""Plans the few straight moves that take the arm to an anchor or home, through the scene."""
