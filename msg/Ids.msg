# What a request or answer belongs to. Each id is unique; one that does not apply is empty.
string mission
string subgoal
string attempt
