string id
string skill  # pick, place, push or move; from the supervisor also withdraw (go home) and park (unload first)
string text
string criterion
string target  # a phrase that identifies the object to act on
string receiver  # place and push: a phrase that identifies where it goes
string relation  # place and push: how the target ends up relative to the receiver
uint32 requirement  # index into the plan's requirements
float64[<=1] min_gap_m  # beside a reference: the least distance asked for, edge to edge
float64[<=1] max_gap_m  # and the greatest; 0 is touching
