string mission
string outcome  # succeeded, failed, gave_up, cancelled or faulted
string reason
string model
float64 wall_s  # by ROS time, which in simulation is the world's clock
float64 motion_s
string[] roles
uint32[] calls  # for each of roles
uint32[] role_tokens  # for each of roles
float64[] role_cost_usd  # for each of roles
uint32 blocking_calls
uint32 images
uint32 tokens
string bag
string cause  # a stable name for why it gave up; empty for other outcomes
