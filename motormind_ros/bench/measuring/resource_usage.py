"""What a node's processes hold, as Linux counts it, and whether that grows."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

Usage = dict[str, float]

# Growth up to this is noise: the allocator's arenas, a pool's workers, a connection kept alive.
FLAT = {"memory_mb": 16.0, "threads": 2.0, "handles": 2.0}


def members(group: int) -> list[Path]:
    """The /proc folders of the live processes in a process group."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it ended meanwhile
            state, _, its_group = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:3]
            if int(its_group) == group and state != b"Z":
                found.append(folder)
    return found


def usage_of(group: int) -> Usage:
    """The resident memory, threads and open files of a process group."""
    folders = members(group)
    pages = sum(int((each / "statm").read_text().split()[1]) for each in folders)
    return {
        "memory_mb": round(pages * os.sysconf("SC_PAGE_SIZE") / 1e6, 1),
        "threads": sum(len(os.listdir(each / "task")) for each in folders),
        "handles": sum(len(os.listdir(each / "fd")) for each in folders),
    }


def cpu_s(group: int) -> float:
    """The CPU seconds of a group's live processes, and of their children that have ended."""
    fields = ((each / "stat").read_bytes().rpartition(b")")[2].split() for each in members(group))
    return sum(int(ticks) for each in fields for ticks in each[11:15]) / os.sysconf("SC_CLK_TCK")


def growth(samples: Sequence[Mapping[str, Usage]]) -> dict[str, Usage]:
    """For each node, the median of the last fifth less that of the second. The first warms up."""
    fifth = max(len(samples) // 5, 1)
    warm, last = samples[fifth : 2 * fifth] or samples, samples[-fifth:]

    def grown(node: str, figure: str) -> float:
        before, after = (median(each[node][figure] for each in part) for part in (warm, last))
        return round(after - before, 1)

    return {node: {figure: grown(node, figure) for figure in FLAT} for node in samples[0]}


def leaks(grown: Mapping[str, Usage]) -> list[str]:
    """Each figure that grew by more than noise, as `NODE.FIGURE`."""
    return [
        f"{node}.{figure}"
        for node, figures in grown.items()
        for figure, amount in figures.items()
        if amount > FLAT[figure]
    ]
