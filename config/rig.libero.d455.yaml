# LIBERO's Panda with no ability that an xArm lacks, and D455 noise on its cameras. See docs/guides/libero.md.
version: 2
arm:
  kind: libero_panda
  urdf: libero_panda
  compliant: false
  joint_moves: false
  namespace: /libero
  home_joints_deg: [0, -9.2, 0, -140.1, 0, 130.9, 45]
  tcp_offset_m: 0.103
  reach_m: 0.78
  inner_reach_m: 0.22
gripper:
  max_opening_m: 0.08
  opening_step_m: 0.01
  tip_beyond_tcp_m: 0.0033
  finger_width_m: 0.021
  finger_thickness_m: 0.016
  pad_length_m: 0.03
  palm_behind_tcp_m: 0.037
  palm_size_m: [0.064, 0.208]
  dangles_plates: true
table:
  height_m: 0.0
workspace:
  min_m: [0.10, -0.55, -0.01]
  max_m: [0.98, 0.55, 0.75]
  floor_margin_m: 0.0
cameras:
  agentview:
    mount: fixed
    topic_prefix: /camera/agentview
    position_m: [1.3186, 0.0, 0.7104]
    quaternion_xyzw: [-0.638018, -0.638018, 0.30485, 0.30485]
    position_error_m: 0.001
    angle_error_deg: 0.1
  side:
    mount: fixed
    topic_prefix: /camera/side
    position_m: [0.56, 0.85, 0.80]
    quaternion_xyzw: [0.0, -0.92388, 0.382683, 0.0]
    position_error_m: 0.001
    angle_error_deg: 0.1
  wrist:
    mount: wrist
    topic_prefix: /camera/wrist
    position_m: [0.05, 0.0, 0.0]
    quaternion_xyzw: [0.0, 0.0, 0.707107, 0.707107]
    position_error_m: 0.001
    angle_error_deg: 0.1
    body_size_m: [0.001, 0.001, 0.001]
