# Something that perception's change detector measured during an attempt, and that the robot did not do.
Ids ids
string kind
string subject  # the phrase of the object, if one is tracked there
string text
string[] cameras
float64 seen_s  # ROS time at which the first frame that shows it arrived
geometry_msgs/Vector3[] places_m  # of an intrusion: points on it, in the base frame

string KIND_TARGET_MOVED="target_moved"
string KIND_RECEIVER_MOVED="receiver_moved"
string KIND_PAYLOAD_DROPPED="payload_dropped"
string KIND_INTRUSION="intrusion"
string KIND_ELSEWHERE="elsewhere"
string KIND_CAMERA_MOVED="camera_moved"
