# One line of a mission's story, for people to read.
Ids ids
string source  # the node
# plan, look, subgoal, proposal, motion, fix, alert, verdict, progress, instruction, help,
# approval or info
string kind
string text
