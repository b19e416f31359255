# Where a task that is planned in stages stands.
bool more  # the requirements are a stage's, and not the last: only measure them
string[] passed  # the requirements of the stages that have ended
string answer  # what this last stage tells the user; the requirements are the facts that it states
