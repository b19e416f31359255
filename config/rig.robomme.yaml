# RoboMME's Panda with its gripper. The figures are ManiSkill's; docs/reference/rig.md says what they mean.
version: 2
arm:
  kind: libero_panda  # the simulator takes the same commands
  urdf: libero_panda
  compliant: true
  joint_moves: false
  namespace: /robomme
  home_joints_deg: [0, 0, 0, -90, 0, 90, 45]
  tcp_offset_m: 0.11
  reach_m: 0.87
  inner_reach_m: 0.22
gripper:
  max_opening_m: 0.08
  tip_beyond_tcp_m: 0.0033
  finger_width_m: 0.021
  finger_thickness_m: 0.016
  pad_length_m: 0.03
  palm_behind_tcp_m: 0.043
  palm_size_m: [0.064, 0.208]
table:
  height_m: 0.0
workspace:
  min_m: [0.10, -0.55, -0.01]
  max_m: [1.0, 0.55, 0.75]
  floor_margin_m: 0.0
cameras:
  front:
    mount: fixed
    topic_prefix: /camera/front
    position_m: [0.915, 0.0, 0.4]
    quaternion_xyzw: [0.688191, 0.688191, -0.16246, -0.16246]
    fine_depth: true
    position_error_m: 0.001
    angle_error_deg: 0.1
  wrist:
    mount: wrist
    topic_prefix: /camera/wrist
    position_m: [0.0465, -0.02, 0.0365]
    quaternion_xyzw: [0.0, 0.0, 0.707107, 0.707107]
    fine_depth: true
    position_error_m: 0.001
    angle_error_deg: 0.1
    body_size_m: [0.001, 0.001, 0.001]
