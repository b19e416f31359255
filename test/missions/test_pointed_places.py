"""An object that is measured to be where the planner pointed may still be in the wrong corner."""

from dataclasses import replace

from support.lockstep import QUICK, Lockstep

from motormind_ros.sim.stand_in.abilities import pointing


def test_the_wrong_corner_is_no_success_and_a_new_plan_points_again():
    def planner(question):
        if "the whole task: not done" not in question.text:
            question = replace(question, text=question.text.replace("far left", "near left"))
        return pointing.planner(question)

    graph = Lockstep("skills:tray_corner", 2, QUICK, planner=planner)
    episode = graph.run()
    verdicts = [each for each in graph.story.splitlines() if "verdict: task" in each]
    assert "task not done" in verdicts[0] and "measured: 'red cube' has its centre" in verdicts[0]
    assert (episode["outcome"], episode["truth"], episode["harm"]) == ("succeeded", True, []), (
        graph.story
    )
