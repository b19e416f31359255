# A short commitment, and the state of the world that it was decided on.
Ids ids
string epoch
string observation_id
geometry_msgs/Pose start
Primitive[] primitives
Payload[<=1] payload
