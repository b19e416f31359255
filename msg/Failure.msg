# Why a request failed. An empty code means that it did not.
string code
string message
