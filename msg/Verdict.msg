Ids ids  # the attempt is empty in a verdict on the whole task
bool done
string reason
string basis  # measured, model or both; claim without a verifier
bool replan  # the plan was at fault, so a retry would not help
string[] met  # true, false or unknown for each requirement; only for the whole task
string[] measured  # likewise, by geometry alone
Objection[] objections  # those that were examined for this verdict, whatever became of them
Requirement[] repairs  # end states that undo a mistake, and that the task now requires too
string needs  # what alone keeps it from a decision: evidence, empty_jaws, model or nothing ("")
