# What the planner or the executor noted with an answer, and what it had been shown of the memory.
Ids ids
string role
string text  # the model's note, verbatim; may be empty
Spot[] watch  # for the attempt's next batch
float64 seen_s  # ROS time of the observation that it rests on
uint32 entries  # it saw entries 1 to this one
uint32 folded  # of which this many only as totals or in the summary
uint32 summary_version  # 0 if it saw none
