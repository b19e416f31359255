# What the model made of one close-up.
string viewpoint
uint32 subject  # the number of the marked object that it chose; 0 for none
uint32 reference
string finding  # the option that it chose
bool agrees  # with what perception measured
string name  # what it calls the object that perception took for the subject
string evidence
