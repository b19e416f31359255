"""The settings whose defaults depend on what the graph drives. The user's own come first."""

# A simulator shares its cores with the nodes, so a busy machine must not pass for a dead node.
# A stop is sent as promptly as ever: only the verdicts of silence wait longer.
IN_SIMULATION = {
    "safety.start_armed": True,
    "motion.speed_m_s": 0.1,
    "safety.heartbeat_timeout_s": 6.0,
    "safety.report_timeout_s": 5.0,
    "safety.reply_timeout_s": 10.0,
    "safety.stop_timeout_s": 10.0,
    "safety.clock_jump_s": 120.0,
    "memory.recall_s": 10.0,
    "cameras.stale_s": 6.0,
    "cameras.start_s": 30.0,
    "cameras.recorded_after_s": 7200.0,  # a fast world ages a frame by seconds on its way
}
# No arm can move, so a busy machine need not pass for a dead camera or node.
ON_SAVED_FRAMES = {
    name: IN_SIMULATION[name]
    for name in (
        "safety.heartbeat_timeout_s",
        "memory.recall_s",
        "cameras.stale_s",
        "cameras.start_s",
    )
} | {"perception.cross_check": False}  # the arm that it would look for is not in the pictures
ON_HARDWARE = {"cameras.identical_is_frozen": True}  # a real sensor never repeats a picture
