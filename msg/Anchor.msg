# A TCP pose that code has computed for the executor to choose.
string name
string purpose
geometry_msgs/Pose pose
bool contact  # the fingers or payload end next to something here
float64[<=1] opening_m  # the gap to have on arrival, or to release to
geometry_msgs/Pose[] through  # TCP poses that are passed in straight lines on the way there
float64[<=1] slow_m  # how much of the way's end is slow; by default 20 mm before a contact
Touch[] touches  # what may be touched on the way in
bool push  # the moves from the first of `through` on are pushes
