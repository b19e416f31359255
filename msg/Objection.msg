# A model's "no" that no measurement has borne out. Only new evidence settles it.
Ids ids
string ground  # another_object, other_relation, left_out or not_there; or a doubt: unseen, unmeasured
Requirement requirement  # what it is about; empty for left_out
string evidence
string state  # open, confirmed or refuted
ViewAnswer[] answers  # to the narrower question, one for each viewpoint that could tell
