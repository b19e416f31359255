# Three things to pick and two containers. docs/simulator.md describes each key.
version: 1
objects:
  blue_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.27, 0.88]
    phrases: [blue cube, cube, blue block, block]
  corn:
    shape: corn
    size_m: [0.11, 0.034, 0.034]
    mass_kg: 0.06
    colour: [1.0, 0.82, 0.12]
    phrases: [corn, yellow corn, corn cob, ear of corn, toy corn]
  battery:
    shape: battery
    size_m: [0.05, 0.0145, 0.0145]
    mass_kg: 0.023
    colour: [0.85, 0.45, 0.18]
    phrases: [battery, AA battery, black battery]
  bowl:
    shape: bowl
    size_m: [0.16, 0.16, 0.05]
    mass_kg: 0.1
    colour: [0.96, 0.96, 0.95]
    phrases: [white bowl, bowl]
  box:
    shape: box
    size_m: [0.16, 0.14, 0.05]
    mass_kg: 0.12
    colour: [0.6, 0.41, 0.22]
    phrases: [box, open box, cardboard box, brown box]
goals:
  - instructions: [put the food away]
    any_of:
      - [{relation: in, subject: corn, reference: box}]
      - [{relation: in, subject: corn, reference: bowl}]
