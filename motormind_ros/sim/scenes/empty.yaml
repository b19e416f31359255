# A bare table, for calibration.
version: 1
