# Something that the simulator saw. For benchmarks and tests only.
string kind  # sample, or the name of the driver service that was called
string detail
float64 monotonic_s  # the host's monotonic clock
float64 sim_s
geometry_msgs/Vector3 tcp_m
