# A box that a model drew on one camera's image, as shares of its width and height.
string camera
float64 left
float64 top
float64 right
float64 bottom
