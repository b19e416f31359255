Ids ids
string status
string reason
Primitive[] requested
Primitive[] accepted
Primitive[] executed  # as measured; the last one may be partial
ArmState arm  # when the batch ended
Obstruction[<=1] obstruction  # what a refused path would have met

string STATUS_COMPLETED="completed"
string STATUS_REFUSED="refused"
string STATUS_STALE="stale"
string STATUS_STOPPED="stopped"
string STATUS_UNCONFIRMED="unconfirmed"
string STATUS_FAULTED="faulted"
string STATUS_DRY_RUN="dry_run"
