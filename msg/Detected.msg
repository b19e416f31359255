# One object that an outside detector reported, as it appears in one view.
string label
float64 score
float64[] box  # left, top, right, bottom, as fractions of the view
