"""The one table of nodes, and where they meet. Launch files and commands both read it."""

import os

PACKAGE = "motormind_ros"
NAMESPACE = "/motormind"
SIM = "sim"

# Each node's name and module. The controller is first, so that it is the first to be stopped.
NODES = {
    name: f"{PACKAGE}.nodes.{name}"
    for name in (
        "controller",
        "supervisor",
        "planner",
        "perception",
        "executor",
        "monitor",
        "verifier",
        "memory",
        "recorder",
    )
} | {SIM: f"{PACKAGE}.sim.node"}
ROLES = tuple(name for name in NODES if name != SIM)


def executable(node: str) -> str:
    return f"motormind_{node}"


def confined_to(domain: int) -> dict[str, str]:
    """The environment in which a simulated graph cannot reach a real arm."""
    environment = {
        "ROS_DOMAIN_ID": str(domain),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if os.environ.get("ROS_DISTRO") == "humble":  # which knows no discovery range
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment
