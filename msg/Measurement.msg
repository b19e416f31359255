string truth  # true, false or unknown
string evidence
