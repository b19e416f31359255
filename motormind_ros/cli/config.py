"""Print the effective settings and rig as JSON, after checking them."""

import argparse
import json

from motormind_ros.cli import options
from motormind_ros.core.settings import walk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shared(parser)


def run(args: argparse.Namespace) -> int:
    setup = options.setup_from(args)
    effective = {
        "profile": setup.profile,
        "settings": {name: value for name, value, _ in walk(setup.settings)},
        "rig": setup.rig.model_dump(mode="json") if setup.rig_path else None,
    }
    print(json.dumps(effective, indent=2))
    return 0
