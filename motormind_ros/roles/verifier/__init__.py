"""The verifier: success needs both the measurement and the model, on fresh evidence."""
