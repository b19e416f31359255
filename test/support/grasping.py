"""The default grasp planner, with the check that every grasp passes."""

from motormind_ros.perception.grasping.interface import GraspRequest
from motormind_ros.perception.grasping.selection import choose_grasp
from motormind_ros.perception.grasping.top_down import TopDownPlanner


def plan_grasp(*request):
    return choose_grasp(TopDownPlanner(), GraspRequest(*request))
