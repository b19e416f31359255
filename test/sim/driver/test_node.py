"""Over real ROS, the twin has xarm_api's names, its one thread and its reports."""

import contextlib
import math
import threading
import time

import pytest
from action_msgs.msg import GoalStatus
from control_msgs.action import GripperCommand
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from support.twin import IdealPlant, reference_rig, running_twin
from xarm_msgs import srv
from xarm_msgs.msg import RobotMsg

from motormind_ros.arm.xarm.linkage import opening_of
from motormind_ros.arm.xarm.services import OPTIONAL_SERVICES
from motormind_ros.core.errors import UsageError
from motormind_ros.sim.driver.services import STOCK

PATIENCE_S = 30
DOWN = [math.pi, 0.0, 0.0]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def result(future):
    eventually(future.done)
    return future.result()


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


class Client:
    def __init__(self, twin):
        self.twin, self.plant, self.inject = twin, twin.plant, twin.driver.inject
        self.node = Node("client", context=twin.context)
        self.states, self.joints, self._clients = [], [], {}
        self.node.create_subscription(RobotMsg, "/xarm/robot_states", self.states.append, 100)
        self.node.create_subscription(JointState, "/xarm/joint_states", self.joints.append, 100)
        self.gripper = ActionClient(self.node, GripperCommand, "/xarm_gripper/gripper_action")

    def send(self, name, kind, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, f"/xarm/{name}")
            assert self._clients[name].wait_for_service(PATIENCE_S)
        return self._clients[name].call_async(kind.Request(**fields))

    def call(self, name, kind, **fields):
        return result(self.send(name, kind, **fields))

    def start(self):
        self.call("motion_enable", srv.SetInt16ById, id=8, data=1)
        self.call("set_mode", srv.SetInt16, data=0)
        self.call("set_state", srv.SetInt16, data=0)

    def move(self, z_mm, **fields):
        pose = [322.58, 0.0, z_mm, *DOWN]
        return self.send("set_position", srv.MoveCartesian, pose=pose, **fields)

    def grip(self, position):
        assert self.gripper.wait_for_server(PATIENCE_S)
        goal = GripperCommand.Goal()
        goal.command.position = position
        return result(self.gripper.send_goal_async(goal))

    def fresh_state(self):
        now = self.plant.time
        eventually(lambda: self.states and seconds(self.states[-1]) > now)
        return self.states[-1]

    def wait(self, world_s):
        end = self.plant.time + world_s
        eventually(lambda: self.plant.time > end)

    def fingers(self):
        return [each for each in self.joints if "drive_joint" in each.name]

    def services(self):
        names = [name for name, _ in self.node.get_service_names_and_types()]
        return {name.removeprefix("/xarm/") for name in names if name.startswith("/xarm/")}


@contextlib.contextmanager
def connected(pace=5, **settings):
    with running_twin(reference_rig(), pace=pace, **settings) as twin:
        client, executor = Client(twin), SingleThreadedExecutor(context=twin.context)
        executor.add_node(client.node)
        done = threading.Event()

        def spin():
            while not done.is_set():
                executor.spin_once(0.02)

        thread = threading.Thread(target=spin)
        thread.start()
        try:
            yield client
        finally:
            done.set()
            thread.join()
            executor.shutdown()
            client.gripper.destroy()
            client.node.destroy_node()


@pytest.fixture
def arm():
    with connected(services="all") as client:
        client.start()
        yield client


@pytest.mark.parametrize(
    ("choice", "extra"),
    [
        ("stock", []),
        ("launch", OPTIONAL_SERVICES),
        ("Get_State, get_cmdnum", ["get_state", "get_cmdnum"]),
    ],
)
def test_only_enabled_services_exist(choice, extra):
    with connected(services=choice) as arm:
        eventually(lambda: arm.services() == {*STOCK, *extra})


def test_a_misspelt_service_is_refused_with_the_nearest_name():
    with (
        pytest.raises(UsageError, match="did you mean 'get_state'"),
        connected(services="get_stat"),
    ):
        pass


def test_the_reported_pose_is_the_flange_until_the_tcp_offset_is_set(arm):
    assert arm.fresh_state().pose[:3] == pytest.approx([322.58, 0, 520.63], abs=0.01)
    offset = [0.0, 0.0, 172.0, 0.0, 0.0, 0.0]
    assert arm.call("set_tcp_offset", srv.SetFloat32List, datas=offset).ret == 0
    state = arm.fresh_state()
    assert (state.state, state.err) == (5, 0)
    assert state.pose[:3] == pytest.approx([322.58, 0, 348.63], abs=0.01)
    eventually(lambda: arm.states[-1].offset[2] == 172)
    assert len(arm.call("get_servo_angle", srv.GetFloat32List).datas) == 7


def test_a_waiting_move_holds_up_a_stop_while_reports_keep_flowing(arm):
    move = arm.move(320.0, wait=True)
    eventually(lambda: arm.states and arm.states[-1].state == 1)
    arm.call("set_state", srv.SetInt16, data=4)
    assert result(move).ret == 0
    assert arm.fresh_state().pose[2] == pytest.approx(320, abs=0.05)


def test_a_stop_ends_a_move_part_way_and_the_trace_shows_it(arm):
    began = time.monotonic()
    assert result(arm.move(200.0, speed=10.0)).ret == 0
    eventually(lambda: arm.states and arm.states[-1].pose[2] < 519)
    arm.call("set_state", srv.SetInt16, data=4)
    arm.wait(0.3)
    move, stop = arm.twin.calls(began)
    assert (move.kind, stop.kind, stop.detail) == ("set_position", "set_state", "data=4")
    assert "pose=322.58,0,200,3.14159,0,0 speed=10" in move.detail
    samples = [each for each in arm.twin.driver.trace(began) if each.kind == "sample"]
    assert samples[-1].tcp_m == pytest.approx(stop.tcp_m, abs=1e-3)
    assert arm.plant.tcp().position == pytest.approx(stop.tcp_m, abs=1e-3)
    assert arm.twin.driver.motion_s > 0.1


def test_a_move_sent_while_paused_blocks_the_resume_behind_it(arm):
    arm.inject("pause")
    move = arm.move(500.0)
    eventually(lambda: arm.twin.calls()[-1].kind == "set_position")
    resume = arm.send("set_state", srv.SetInt16, data=0)
    arm.wait(1)
    assert not move.done() and not resume.done()
    arm.inject("pause", values=[0])
    assert result(move).ret == result(resume).ret == 0


def test_closing_frees_a_blocked_service_thread():
    with connected() as arm:
        arm.start()
        arm.inject("pause")
        arm.move(500.0)
        eventually(lambda: arm.twin.calls()[-1].kind == "set_position")
    assert "xarm-driver" not in [thread.name for thread in threading.enumerate()]


def test_a_five_element_pose_returns_997(arm):
    assert arm.call("set_position", srv.MoveCartesian, pose=[1.0] * 5).ret == 997


def test_state_4_can_be_reported_before_its_error(arm):
    arm.twin.pace = 1

    def error_lags():
        arm.inject("error", values=[0])
        arm.call("set_state", srv.SetInt16, data=0)
        eventually(lambda: (arm.fresh_state().state, arm.states[-1].err) == (2, 0))
        arm.inject("error", values=[24])
        first = arm.fresh_state()
        eventually(lambda: arm.states[-1].err == 24)
        return (first.state, first.err) == (4, 0)

    eventually(error_lags)


def test_normal_reports_come_five_times_a_second_of_world_time():
    with connected(report_type="normal") as arm:
        eventually(lambda: len(arm.states) > 10)
        assert seconds(arm.states[10]) - seconds(arm.states[0]) > 1.7


def test_a_fast_world_does_not_flood_the_reports():
    with connected(pace=20) as arm:
        arm.fresh_state()
        began, before = time.monotonic(), len(arm.states)
        arm.wait(10)
        assert len(arm.states) - before < 100 * (time.monotonic() - began) + 30


def test_a_lost_connection_ends_reports_but_not_the_move(arm):
    result(arm.move(420.0))
    arm.inject("lost_connection")
    lost = arm.plant.time
    assert arm.call("set_state", srv.SetInt16, data=4).ret == -1
    arm.wait(1.5)
    assert sum(seconds(state) > lost for state in arm.states) <= 1
    arm.inject("lost_connection", values=[0])
    assert arm.fresh_state().pose[2] == pytest.approx(420, abs=0.05)


def test_frozen_reports_cease_and_stuck_ones_repeat(arm):
    arm.fresh_state()
    arm.inject("stuck_reports")
    result(arm.move(500.0, wait=True))
    assert arm.fresh_state().pose[2] == pytest.approx(520.63, abs=0.01)
    arm.inject("frozen_reports")
    frozen = arm.plant.time
    arm.wait(0.5)
    assert sum(seconds(state) > frozen for state in arm.states) <= 1
    assert arm.call("get_position", srv.GetFloat32List).datas[2] == pytest.approx(500, abs=0.05)


def test_slow_replies_delay_the_named_service(arm):
    arm.inject("slow_replies", "get_state", [0.2])
    began = time.monotonic()
    assert arm.call("get_state", srv.GetInt16).data == 2
    assert time.monotonic() - began >= 0.2


def test_a_reset_lifts_faults_and_leaves_the_arm_ready(arm):
    arm.inject("collision")
    arm.inject("lost_connection")
    arm.twin.driver.reset(IdealPlant(arm.twin.rig))
    assert arm.call("get_state", srv.GetInt16).data == 2


@pytest.mark.parametrize("width_m", [0.03, None])
def test_the_gripper_action_succeeds_alike_on_an_object_and_on_nothing(arm, width_m):
    arm.plant.object_width_m = width_m
    ended = result(arm.grip(0.85).get_result_async())
    assert ended.status == GoalStatus.STATUS_SUCCEEDED
    assert not ended.result.stalled and not ended.result.reached_goal
    assert opening_of(ended.result.position) == pytest.approx(width_m or 0.0016, abs=3e-4)


def test_the_gripper_action_ignores_a_cancel_and_reopens_past_closed(arm):
    goal = arm.grip(1.05)
    result(goal.cancel_goal_async())
    assert result(goal.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert arm.call("get_gripper_position", srv.GetFloat32).data == pytest.approx(200, abs=1)


def test_a_gripper_fault_mid_move_is_a_success_and_the_next_goal_is_cancelled(arm):
    arm.twin.pace = 0.5
    goal = arm.grip(0.85)
    eventually(lambda: arm.plant.drive() > 0.01)
    arm.inject("gripper_fault")
    assert result(goal.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert arm.plant.drive() < 0.8
    ended = result(arm.grip(0.85).get_result_async())
    assert (ended.status, ended.result.position) == (GoalStatus.STATUS_CANCELED, 0)
    assert arm.call("get_gripper_position", srv.GetFloat32).ret == 102


def test_joint_states_miss_gripper_moves_made_by_service(arm):
    arm.call("set_gripper_enable", srv.SetInt16, data=1)
    assert arm.call("set_gripper_position", srv.GripperMove, pos=0.0, wait=True).ret == 0
    closed = arm.plant.time
    eventually(lambda: arm.fingers() and seconds(arm.fingers()[-1]) > closed)
    assert (arm.plant.drive(), arm.fingers()[-1].position[0]) == pytest.approx((0.85, 0), abs=2e-3)
    assert math.isnan(arm.fingers()[-1].velocity[0])
    result(arm.grip(0.4).get_result_async())
    ended = arm.plant.time
    arm.wait(1.2)
    assert arm.fingers()[-1].position[0] == pytest.approx(0.4, abs=2e-3)
    assert seconds(arm.fingers()[-1]) <= ended
    assert arm.joints[-1].name == [f"joint{number}" for number in range(1, 7)]
