"""A mission in Rerun, live or from a bag. It needs the extra `view`."""
