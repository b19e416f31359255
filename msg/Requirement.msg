# An end state that the instruction asks for.
string text
# in, on, centred_on, out_of, near, left_of, right_of, in_front_of, behind, held, released,
# upright, at_rest, at, by_skill or other
string relation
string subject
string reference
uint32[<=1] count  # exactly this many objects that fit the subject are in the relation
float64 seconds  # it has held for at least this long
float64[<=1] min_gap_m  # beside a reference: the least distance asked for, edge to edge
float64[<=1] max_gap_m  # and the greatest; 0 is touching
Place[<=1] place  # with the relation at
Subgoal[<=1] subgoal  # with by_skill: the one whose skill measures this

string RELATION_IN="in"
string RELATION_ON="on"
string RELATION_CENTRED_ON="centred_on"
string RELATION_OUT_OF="out_of"
string RELATION_NEAR="near"
string RELATION_LEFT_OF="left_of"
string RELATION_RIGHT_OF="right_of"
string RELATION_IN_FRONT_OF="in_front_of"
string RELATION_BEHIND="behind"
string RELATION_HELD="held"
string RELATION_RELEASED="released"
string RELATION_UPRIGHT="upright"
string RELATION_AT_REST="at_rest"
string RELATION_AT="at"
string RELATION_BY_SKILL="by_skill"
string RELATION_OTHER="other"
