string node
string controller_boot  # echoes the controller's boot id, so a recorded beat never counts
string problem  # why the arm must not move; empty if the node is well
