# Seconds from the start of the demonstration, or of the mission.
float64 from_s
float64 to_s
