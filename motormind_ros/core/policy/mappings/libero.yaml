# openpi's LIBERO policies, in scenes with a table: libero_spatial and libero_goal.
version: 1
joints: 7
images:  # openpi turns LIBERO's upside-down images by half a turn, which leaves them mirrored
  observation/image: {camera: agentview, size_px: 224, fit: crop, mirror: true}
  observation/wrist_image: {camera: wrist, size_px: 224, fit: crop, mirror: true}
state:
  observation/state: [position, axis_angle, finger, other_finger]
text:
  prompt: subgoal
frames:
  base_in_world_m: [-0.66, 0, 0.9]
  tool_in_tcp_m: [0, 0, -0.006]
actions:
  kind: delta_pose
  rate_hz: 20
  run: 5
  # An action of 1 sets LIBERO's goal 50 mm or 0.5 rad away, and its arm gets this far in a step.
  scale_m: 0.0131
  scale_rad: 0.1
  clip: 1
  gripper: {open: -1, closed: 1}
