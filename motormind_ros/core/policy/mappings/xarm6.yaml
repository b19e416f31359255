# A policy that was trained on `motormind export --format lerobot`, from an xArm6 with its gripper.
version: 1
joints: 6
images:
  observation/image: {camera: fixed, size_px: 224, fit: pad}
  observation/wrist_image: {camera: wrist, size_px: 224, fit: pad}
state:
  observation/state: [joints, opening]
text:
  prompt: subgoal
actions:
  kind: joint_position
  rate_hz: 15  # the dataset's fps
  run: 8
  gripper: {open: 0.088, closed: 0, binary: false}
