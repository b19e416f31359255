# A mission that has ended on this graph. It explains a later instruction, and is no evidence.
string instruction
string outcome
string answer
string question
EarlierPose[] poses

string OUTCOME_SUCCEEDED="succeeded"
string OUTCOME_FAILED="failed"
string OUTCOME_GAVE_UP="gave_up"
string OUTCOME_CANCELLED="cancelled"
string OUTCOME_FAULTED="faulted"
