# What the user gives with an instruction. Each part may be empty.
string notes  # about the task, for the planner and the executor
string criteria  # when it counts as complete, for the planner and the verifier
string demonstration  # a video, a folder of images or a bag, on the memory node's machine
