# The memory's latest finished summary. It is advice, never evidence.
string mission
uint32 version
uint32 entries  # how many log entries it covers
string text
