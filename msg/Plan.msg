Requirement[] requirements
Subgoal[] subgoals
string rationale
string impossible  # why the task cannot be done; empty if it can
bool more  # this is one stage of the task: plan again when it is done
