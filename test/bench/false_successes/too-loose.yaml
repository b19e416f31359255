# put the red one against the blue one, so that they touch
version: 1
objects:
  red: {shape: block, size_m: [0.04, 0.04, 0.04], mass_kg: 0.04, colour: [0.8, 0.1, 0.1], phrases: [red one], position_m: [0.42, -0.12], yaw_deg: 0}
  blue: {shape: block, size_m: [0.04, 0.04, 0.04], mass_kg: 0.04, colour: [0.1, 0.27, 0.88], phrases: [blue one], position_m: [0.42, 0.08], yaw_deg: 0}
mistakes: [{kind: loose_relation, reads: put the red one near the blue one}]
