string mission
string outcome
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
string answer  # to an instruction that is a question; empty unless it succeeded
string question  # what it would ask the user, with the cause ambiguous

string CAUSE_TIME_BUDGET="time_budget"
string CAUSE_RETRY_BUDGET="retry_budget"
string CAUSE_TOKEN_BUDGET="token_budget"
string CAUSE_COST_BUDGET="cost_budget"
string CAUSE_UNPRODUCTIVE_LOOP="unproductive_loop"
string CAUSE_UNSAFE_SCENE="unsafe_scene"
string CAUSE_ABSENT_OBJECT="absent_object"
string CAUSE_UNREACHABLE_OBJECT="unreachable_object"
string CAUSE_IMPOSSIBLE="impossible"
string CAUSE_UNVERIFIED="unverified"
string CAUSE_AMBIGUOUS="ambiguous"

string OUTCOME_SUCCEEDED="succeeded"
string OUTCOME_FAILED="failed"
string OUTCOME_GAVE_UP="gave_up"
string OUTCOME_CANCELLED="cancelled"
string OUTCOME_FAULTED="faulted"
