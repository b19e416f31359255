# put the cube in the bowl
version: 1
objects:
  cube: {shape: block, size_m: [0.04, 0.04, 0.04], mass_kg: 0.04, colour: [0.1, 0.27, 0.88], phrases: [cube], position_m: [0.42, -0.18], yaw_deg: 0}
  bowl: {shape: bowl, size_m: [0.16, 0.16, 0.05], mass_kg: 0.1, colour: [0.95, 0.95, 0.95], phrases: [bowl, there], position_m: [0.43, 0.2], yaw_deg: 0}
  shelf: {shape: shelf, size_m: [0.22, 0.32, 0.2], colour: [0.6, 0.41, 0.22], phrases: [shelf], position_m: [0.43, 0.23], yaw_deg: 90}
