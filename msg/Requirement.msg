# An end state that the instruction asks for.
string text
string relation  # in, on, near, left_of, right_of, in_front_of, behind, held or other
string subject
string reference
