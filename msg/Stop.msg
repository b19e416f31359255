string cause  # operator, watchdog and unsafe stop at once; task stops only the attempt in ids
string reason
Ids ids
