# What the memory gives a decision.
float64 time_s  # from the start of the mission
uint32 entries  # it covers entries 1 to this one
uint32 folded  # of which this many only as totals or in the summary
uint32 summary_version
string[] totals  # exact counts over the whole mission
string[] log  # the latest actions and verdicts
string[] notes  # the latest notes, verbatim
string summary
string[] remarks  # what is not shown, and why
Footage footage  # of the batches since the last decision
Footage demonstration  # with frames_only: what the planner was shown of the demonstration
Footage looks  # with frames_only: what its live looks showed it
