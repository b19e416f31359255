"""The pip route. colcon builds this package with CMakeLists.txt and never runs this file."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path
from typing import ClassVar

from setuptools import Command, Distribution, setup

ROOT = Path(__file__).resolve().parent
NAME = "motormind_ros"
SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"


def cmake_install(source: Path, build: Path, prefix: Path, *defines: str) -> None:
    # In an isolated build the ROS wheels are not under sys.prefix.
    ros = Path(distribution("ros-ament-cmake-core").locate_file("")).parents[2]
    cache = build / "CMakeCache.txt"
    if cache.exists() and f"={ros}/share/" not in cache.read_text():
        shutil.rmtree(build)  # made by another build environment
    env = dict(os.environ, AMENT_PREFIX_PATH=str(ros), CMAKE_PREFIX_PATH=str(ros))
    subprocess.run(
        [
            "cmake",
            "-GNinja",
            "-Wno-dev",
            "-S",
            source,
            "-B",
            build,
            "-DBUILD_TESTING=OFF",
            f"-DCMAKE_INSTALL_PREFIX={prefix}",
            f"-DPython3_EXECUTABLE={sys.executable}",
            f"-DPYTHON_INSTALL_DIR={SITE}",
            *defines,
        ],
        env=env,
        check=True,
    )
    subprocess.run(["cmake", "--build", build, "--target", "install"], env=env, check=True)


def stage_own(parent: Path) -> Path:
    source = parent / NAME
    for folder in "action", "cmake", "config", "launch", "msg", "srv":
        shutil.copytree(ROOT / folder, source / folder)
    for file in "CMakeLists.txt", "package.xml", "setup.cfg":
        shutil.copy2(ROOT / file, source)
    return source


def stage_compat(package: Path, parent: Path) -> Path:
    source = parent / package.name
    shutil.copytree(package, source)
    shutil.copytree(ROOT / "cmake", source / "cmake")
    shutil.copy2(ROOT / "compat" / "CMakeLists.txt", source)
    manifest = re.sub(r".*<exec_depend>.*\n", "", (ROOT / "package.xml").read_text())
    (source / "package.xml").write_text(manifest.replace(NAME, package.name))
    return source


class InstallData(Command):
    """Ship a CMake install prefix as wheel data, so that it lands in sys.prefix."""

    user_options: ClassVar[list[str]] = []

    def initialize_options(self) -> None:
        self.install_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def get_outputs(self) -> list[str]:
        return []

    def run(self) -> None:
        work = ROOT / "build" / "rosidl"
        prefix = work / "prefix"
        for stale in prefix, work / "src":
            shutil.rmtree(stale, ignore_errors=True)
        # CMake refuses include folders inside the source tree, which is where .venv lives.
        defines = {stage_own(work / "src"): "-DMOTORMIND_PIP_BUILD=ON"}
        for package in sorted((ROOT / "compat").glob("*_msgs")):
            defines[stage_compat(package, work / "src")] = f"-DCOMPAT_PACKAGE={package.name}"
        # Side by side, since much of each build can use only one core.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            builds = [
                pool.submit(cmake_install, source, work / source.name, prefix, define)
                for source, define in defines.items()
            ]
        for build in builds:
            build.result()

        (prefix / SITE / NAME).rename(prefix / "lib" / NAME / "generated")
        shutil.copytree(ROOT / "compat" / "cv_bridge", prefix / SITE / "cv_bridge")

        skip = shutil.ignore_patterns("include", "*.egg-info", "__pycache__", "*.c", "cmake")
        shutil.copytree(prefix, self.install_dir, ignore=skip, dirs_exist_ok=True)


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True  # tag the wheel for this Python and platform

    def has_data_files(self) -> bool:
        return True

    has_data = has_data_files  # the name that an editable install asks for


setup(distclass=BinaryDistribution, cmdclass={"install_data": InstallData})
