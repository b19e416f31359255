string id
string skill  # the name of a skill, such as pick, place, push or move
string text
string criterion
string target  # a phrase that identifies the object to act on
string receiver  # place and push: a phrase that identifies where it goes
string relation  # place and push: how the target ends up relative to the receiver
uint32 requirement  # index into the plan's requirements
float64[<=1] min_gap_m  # beside a reference: the least distance asked for, edge to edge
float64[<=1] max_gap_m  # and the greatest; 0 is touching
Place[] places  # where it goes with the relation at, or what its skill makes of them
string fields  # the skill's own, as a JSON object; empty if it has none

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
