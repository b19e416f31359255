Ids ids
string status  # completed, refused, stale, stopped, unconfirmed, faulted or dry_run
string reason
Primitive[] requested
Primitive[] accepted
Primitive[] executed  # as measured; the last one may be partial
ArmState arm  # when the batch ended
