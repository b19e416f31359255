# An object on the table or in the jaws. It keeps its number until the robot handles something.
uint32 number  # from 1
string[] phrases  # that perception takes to mean it
geometry_msgs/Vector3 shift_m  # since it was first located
bool held
