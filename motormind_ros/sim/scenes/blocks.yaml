# Three cubes to stack or sort, and a bowl.
version: 1
objects:
  red_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.85, 0.1, 0.1]
    phrases: [red cube, red block, red one, cube, block]
  green_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.65, 0.2]
    phrases: [green cube, green block, green one, cube, block]
  blue_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.27, 0.88]
    phrases: [blue cube, blue block, blue one, cube, block]
  bowl:
    shape: bowl
    size_m: [0.16, 0.16, 0.05]
    mass_kg: 0.1
    colour: [0.96, 0.96, 0.95]
    phrases: [white bowl, bowl]
