# What perception measured for one subgoal on one observation.
Ids ids
string observation_id
Fix[<=1] target
Fix[<=1] receiver
Anchor[] anchors
Payload[<=1] payload
float64[<=1] clearance_m  # from the fingertips or payload down to the nearest surface
float64 transit_z_m  # the TCP height at which sideways moves clear everything
bool settled  # another look from closer up would not improve the anchors
string[] missing  # phrases that no camera finds
string[] remarks
SceneModel[<=1] scene
Touch[] touches  # what any move of this subgoal may touch, beside what each anchor allows
Obstruction[<=1] obstruction  # why no route leads to the anchors
