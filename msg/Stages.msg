# Where a task that is planned in stages stands.
bool more  # the requirements are a stage's, and not the last: only measure them
string[] passed  # the requirements of the stages that have ended
