# An end state that the instruction asks for.
string text
# in, on, near, left_of, right_of, in_front_of, behind, held, released, upright, at_rest or other
string relation
string subject
string reference
uint32[<=1] count  # exactly this many objects that fit the subject are in the relation
float64 seconds  # it has held for at least this long
