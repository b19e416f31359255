"""Each role's prompt, request and reply, and the logic that asks it."""
