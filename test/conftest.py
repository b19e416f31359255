import os
import random

# Before any node starts: tests never leave this host, and never meet another run.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_LOCALHOST_ONLY"] = "1" if os.environ.get("ROS_DISTRO") == "humble" else "0"
worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
os.environ["ROS_DOMAIN_ID"] = str(random.SystemRandom().randrange(20, 100, 4) + worker % 4)
os.environ.pop("ROS_STATIC_PEERS", None)
