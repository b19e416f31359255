"""The Franka Panda that LIBERO simulates."""
