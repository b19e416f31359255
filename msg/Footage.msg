# Frames from the past, oldest first.
View[] frames  # arrival_s counts from the start of the demonstration, or of the mission
string text  # how they were chosen, and what was left out
