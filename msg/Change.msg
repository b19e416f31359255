# Something that perception's change gate measured during an attempt, and that the robot did not do.
Ids ids
string kind  # target_moved, receiver_moved, payload_dropped, intrusion or elsewhere
string subject  # the phrase of the object, if one is tracked there
string text
string[] cameras
float64 seen_s  # ROS time at which the first frame that shows it arrived
