# What a node took in and put out, in its own order. Replay runs the node again on this.
string node
uint64 first  # how many steps came before these, so that a lost message shows
TraceStep[] steps
