# An end state that the instruction asks for.
string text
# in, on, centred_on, out_of, near, left_of, right_of, in_front_of, behind, held, released,
# upright, at_rest or other
string relation
string subject
string reference
uint32[<=1] count  # exactly this many objects that fit the subject are in the relation
float64 seconds  # it has held for at least this long
float64[<=1] min_gap_m  # beside a reference: the least distance asked for, edge to edge
float64[<=1] max_gap_m  # and the greatest; 0 is touching
