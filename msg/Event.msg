# One line of a mission's story, for people to read.
Ids ids
string source  # the node
string kind  # plan, subgoal, proposal, motion, fix, alert, verdict, approval or info
string text
