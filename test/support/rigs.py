"""The rig files that the package ships."""

from pathlib import Path

SIM_RIG = Path(__file__).parents[2] / "config" / "rig.sim.yaml"
EXAMPLE_RIG = SIM_RIG.with_name("rig.xarm6.example.yaml")
UF850_RIG = SIM_RIG.with_name("rig.sim.uf850.yaml")
