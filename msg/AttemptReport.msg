Ids ids
# claimed_done, measured_done, lost_hold, stalled, out_of_cycles, stopped, not_found, no_anchor,
# dry_run or faulted
string ending
string reason
string[] log  # measured facts, one line for each batch
bool moved
Observation[<=1] before
