# A bowl that can only be taken by its rim, a plate and a distractor.
version: 1
objects:
  bowl:
    shape: bowl
    size_m: [0.13, 0.13, 0.05]
    mass_kg: 0.08
    colour: [0.96, 0.96, 0.95]
    phrases: [white bowl, bowl]
  plate:
    shape: plate
    size_m: [0.19, 0.19, 0.016]
    mass_kg: 0.25
    colour: [0.45, 0.68, 0.85]
    phrases: [plate, blue plate]
  red_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.85, 0.1, 0.1]
    phrases: [red cube, cube, red block, block]
