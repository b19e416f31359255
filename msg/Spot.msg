# A point of an image, as shares of its width and height from the top-left corner.
float64 across
float64 down
