Ids ids
string phase  # idle, planning, attempting, verifying or ended
string instruction
Subgoal[<=1] subgoal
string bag  # where the recorder writes this mission
