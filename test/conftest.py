import contextlib
import os
import random
import socket

CLAIM = socket.socket(socket.AF_UNIX)  # holds the domain until this process ends


def unclaimed_domain():
    for domain in random.SystemRandom().sample(range(20, 100), 80):
        with contextlib.suppress(OSError):
            CLAIM.bind(f"\0motormind-domain-{domain}")
            return domain
    raise RuntimeError("other test runs have every DDS domain from 20 to 99")


# Before any node starts: tests never leave this host, and never meet another run.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(unclaimed_domain())
os.environ.pop("ROS_STATIC_PEERS", None)
os.environ.pop("ROS_LOCALHOST_ONLY", None)  # Jazzy warns of it, whatever its value
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
