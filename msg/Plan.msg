Requirement[] requirements
Subgoal[] subgoals
string rationale
string impossible  # why the task cannot be done; empty if it can
bool more  # this is one stage of the task: plan again when it is done
string answer  # to the user's question; the requirements are then the facts that it states
string question  # what the user must say before there can be a plan
