# A short commitment, and the state of the world that it was decided on.
Ids ids
string epoch
string observation_id
geometry_msgs/Pose start
Primitive[] primitives
Payload[<=1] payload
SceneModel[<=1] scene  # from the survey; without it, only the rig's geometry is checked
Touch[] touches  # what of the scene may be touched
