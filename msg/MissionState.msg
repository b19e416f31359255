Ids ids
string phase  # idle, planning, attempting, verifying, waiting (for the operator) or ended
string instruction
Subgoal[<=1] subgoal
string bag  # where the recorder writes this mission
string progress  # closer, stuck or undoing; empty before the first verdict
