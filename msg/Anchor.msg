# A TCP pose that code has computed for the executor to choose.
string name
string purpose
geometry_msgs/Pose pose
bool contact  # the fingers or payload end next to something here
float64[<=1] opening_m  # the gap to have on arrival, or to release to
