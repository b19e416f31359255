"""RoboMME, which runs in an environment of its own. Only `worker` imports it."""
