# Where a marked object is in a camera's image, as shares of its width and height.
uint32 number
float64 left
float64 top
float64 right
float64 bottom
