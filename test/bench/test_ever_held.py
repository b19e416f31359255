"""The paper's measure of success needs the twin to remember that a goal was once true."""

from support.world import RIG, wait

from motormind_ros.sim.director import Director
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.world import World


def test_a_goal_that_was_met_and_undone_has_held():
    world = World(load_scene("tabletop"), RIG, 0)
    director, step = Director(world), world.step
    world.step = lambda: (step(), director.tick())
    director.start()
    goal, start = "put the blue cube in the bowl", world.object_pose("blue_cube")
    assert director.ever_held(goal) is False
    for pose in world.object_pose("bowl").moved((0, 0, 0.015)), start:
        world.set_object("blue_cube", pose)
        wait(world, 0.8)
    assert (director.report(goal)[0], director.ever_held(goal)) == (False, True)
    assert director.ever_held("put the blue cube in the box") is False
    assert director.ever_held("sing") is None
