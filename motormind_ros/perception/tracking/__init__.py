"""Which object a phrase means, and where it is in later frames."""
