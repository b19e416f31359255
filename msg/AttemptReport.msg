Ids ids
string ending  # claimed_done, measured_done, lost_hold, stalled, out_of_cycles, stopped, not_found, dry_run or faulted
string reason
string[] log  # measured facts, one line for each batch
bool moved
Observation[<=1] before
