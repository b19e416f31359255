# One exchange with a model. It never holds a key.
Ids ids
string role
string model
string system
string prompt  # every later message as text; a line "[image N]" stands for images[N]
View[] images
string reply  # raw
Failure failure  # why the reply was not used
float64 latency_s  # wall clock
uint32[<=1] input_tokens  # empty if the server did not say
uint32[<=1] output_tokens
uint32[<=1] cached_tokens
float64[<=1] cost_usd
string[] warnings
bool overlapped  # it was asked ahead, and ended before anything waited for it

string ROLE_PLANNER="planner"
string ROLE_LOCATOR="locator"
string ROLE_EXECUTOR="executor"
string ROLE_MONITOR="monitor"
string ROLE_VERIFIER="verifier"
string ROLE_MEMORY="memory"
string ROLE_DESCRIBER="describer"
string ROLE_JUDGE="judge"
