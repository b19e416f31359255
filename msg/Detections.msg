# What outside detectors offered for one view. A record: nothing acts on it.
Ids ids
string camera
float64 arrival_s  # of the view
Detected[] objects
Failure failure  # why there are none
