# RoboMME's policies that take a subgoal in words. Those with a memory of frames are not served.
version: 1
joints: 7
images:
  observation/image: {camera: front, size_px: 256, fit: crop}
  observation/wrist_image: {camera: wrist, size_px: 256, fit: crop}
state:
  observation/state: [joints, finger]
text:
  prompt: instruction
  simple_subgoal: subgoal
  grounded_subgoal: subgoal
actions:
  kind: joint_position
  rate_hz: 20
  run: 16
  gripper: {open: 1, closed: -1}
