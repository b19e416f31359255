# openpi's DROID policies, on a Franka.
version: 1
joints: 7
images:
  observation/exterior_image_1_left: {camera: fixed, size_px: 224, fit: pad}
  observation/wrist_image_left: {camera: wrist, size_px: 224, fit: pad}
state:
  observation/joint_position: [joints]
  observation/gripper_position: [closure]
text:
  prompt: subgoal
actions:
  kind: joint_velocity
  rate_hz: 15
  run: 8
  scale_rad: 0.2  # how far DROID sets a joint's goal; a real arm may lag behind it
  clip: 1
  gripper: {open: 0, closed: 1}
