"""Made-up episodes and results files."""

import json


def episode(task="t", seed=0, outcome="succeeded", truth=True, **changes):
    spent = {"wall_s": 1, "motion_s": 1, "blocking_calls": 1, "tokens": 1}
    trial = {"name": "n", "group": "g", "scene": "tabletop", "task": task, "seed": seed}
    seen = {"disturbed": False, "happenings": [], "stops": []}
    return {**trial, "outcome": outcome, "truth": truth, **spent, **seen, **changes}


def saved(folder, episodes, **changes):
    about = {"version": 1, "suite": "tabletop", "model": "stand-in", "profile": "default"}
    folder.mkdir(exist_ok=True)
    (folder / "results.json").write_text(json.dumps(about | {"episodes": episodes} | changes))
    return str(folder)
