# A point or a region that a plan names. It counts from its objects if it has any, else from point_m.
string text  # what it is, in the model's words
ImageMark[] marks  # as it was pointed at
bool region  # anywhere within the marks will do
string[] objects  # phrases: the centre of one object, or a point between two
float64 share  # of the way from the first object to the second
float64 forward_m  # from there
float64 left_m
float64[<=1] heading_rad  # of the long axis of what is set there, anticlockwise from forward
float64[<=1] turn_rad  # or how far to turn that, anticlockwise, from how it stands

# Measured, in the base frame
float64[] point_m  # x, y, z on the surface; empty until it is measured
float64[] normal  # of that surface; empty if no depth showed it
float64[] outline_m  # a region's corners: x, y, x, y, ...
float64 error_m
string method  # depth, rays, plane or objects
string[] cameras  # that measured or confirmed it
