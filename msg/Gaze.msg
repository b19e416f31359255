# Which frames a model asks to see.
string demonstration  # its path; empty for the mission's own camera
Span[] spans  # with none, a skim of the whole demonstration
Spot[] spots  # only frames that changed near these; with none, anywhere
