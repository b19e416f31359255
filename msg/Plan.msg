Requirement[] requirements
Subgoal[] subgoals
string rationale
string impossible  # why the task cannot be done; empty if it can
