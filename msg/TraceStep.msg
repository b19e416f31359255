# One thing that a node took in or put out.
# In: heard, requested, cancelled, returned, failed, abandoned, computed or read.
# Out: said, called or answered.
string kind
string name  # of the topic, service, action or other source
uint32 number  # joins a request to its answer, and a call to its return
float64 stamp_s  # ROS time
float64 wall_s  # the host's monotonic clock
string[] keys  # the path of each field, as in batch.primitives.0.kind
string[] values  # one literal for each key; a picture is named by its digest
