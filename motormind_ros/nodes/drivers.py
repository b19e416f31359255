"""What the real drivers must be told for a rig."""

# xarm_api creates only the services that its parameters name, and leaves these out by default.
XARM_SERVICES = (
    "clean_gripper_error",
    "get_err_warn_code",
    "get_gripper_err_code",
    "get_gripper_position",
    "get_position",
    "get_state",
    "set_collision_rebound",
    "set_collision_sensitivity",
    "set_fence_mode",
    "set_only_check_type",
    "set_position_aa",
    "set_reduced_max_tcp_speed",
    "set_reduced_mode",
    "set_reduced_tcp_boundary",
    "set_self_collision_detection",
    "set_tcp_load",
    "set_tcp_offset",
)
