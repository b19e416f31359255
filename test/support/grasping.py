"""The default grasp planner, with the check that every grasp passes, and a table to try it on."""

import numpy as np
from support.world import RIG

from motormind_ros.perception.grasping.interface import GraspRequest
from motormind_ros.perception.grasping.selection import choose_grasp
from motormind_ros.perception.grasping.top_down import TopDownPlanner
from motormind_ros.perception.scene.occupancy import HeightMap


def plan_grasp(*request):
    return choose_grasp(TopDownPlanner(), GraspRequest(*request))


def table_with(*solids):
    heights = HeightMap.empty(RIG)
    heights.above[:] = 0
    for solid in solids:
        outside = solid.outside_by(heights.centres)
        raised = (outside < 0) & ((outside > -0.006) | (not solid.hollow))
        heights.above[raised] = np.maximum(heights.above[raised], solid.top)
    return heights
