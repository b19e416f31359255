"""Memory that a mission has let go of goes back to the system."""

import subprocess
import sys

IMAGES = """
import gc
from motormind_ros.ros.heap import release_memory

def resident_pages():
    return int(open("/proc/self/statm").read().split()[1])

gc.disable()
before = resident_pages()
images = [b"x" * 100_000 for _ in range(500)]  # too small for a mapping each
kept = images.pop()  # it lies above the others
images.append(images)
del images
grown = resident_pages() - before
release_memory()
print((resident_pages() - before) / grown)
"""


def test_images_in_a_cycle_below_a_live_one_are_given_back():
    left = subprocess.check_output([sys.executable, "-c", IMAGES], timeout=60)
    assert float(left) < 0.1
