"""Memory that a mission has let go of goes back to the system."""

import subprocess
import sys

import pytest

MISSION = """
import gc, sys
from concurrent.futures import ThreadPoolExecutor
from motormind_ros.ros.heap import release_memory, share_one_heap

def resident_pages():
    return int(open("/proc/self/statm").read().split()[1])

def in_a_cycle_below_a_live_one():
    images = [b"x" * 100_000 for _ in range(400)]
    kept = images.pop()
    images.append(images)
    return kept

def atop_a_threads_heap():
    images = [b"x" * 1_000_000 for _ in range(40)]

share_one_heap()
gc.disable()
len(b"x" * 30_000_000)  # once one this large is freed, glibc maps no smaller one by itself
before = resident_pages()
kept = ThreadPoolExecutor().submit(globals()[sys.argv[1]]).result()
grown = resident_pages() - before
release_memory()
print((resident_pages() - before) / grown)
"""


@pytest.mark.parametrize("where", ["in_a_cycle_below_a_live_one", "atop_a_threads_heap"])
def test_images_are_given_back(where):
    share_left = subprocess.check_output([sys.executable, "-c", MISSION, where], timeout=60)
    assert float(share_left) < 0.1
