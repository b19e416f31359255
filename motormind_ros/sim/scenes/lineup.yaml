# The seed deals three things to three places, so exactly one is ever left of the bowl.
version: 1
slots_m: [[0.42, 0.265], [0.31, -0.07], [0.53, -0.07]]
objects:
  blue_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.27, 0.88]
    phrases: [blue cube, blue block, cube, block]
  corn:
    shape: corn
    size_m: [0.11, 0.034, 0.034]
    mass_kg: 0.06
    colour: [1.0, 0.82, 0.12]
    phrases: [corn, yellow corn, corn cob, ear of corn, vegetable, food]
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
    position_m: [0.42, 0.08]
  box:
    shape: box
    size_m: [0.16, 0.14, 0.05]
    mass_kg: 0.12
    colour: [0.6, 0.41, 0.22]
    phrases: [box, open box, cardboard box, brown box]
    position_m: [0.42, -0.25]
    yaw_deg: 0
goals:
  - instructions: [put the food away]
    means: [put the corn in the box, put the corn in the bowl]
tasks:
  food:
    group: category
    instruction: put the food away
  smallest:
    group: attribute
    instruction: put the smallest object in the box
    means: [put the battery in the box]
  colours:
    group: attribute
    instruction: put the blue thing in the round container
    means: [put the blue cube in the bowl]
  left_of_bowl:
    group: relation
    instruction: put the one left of the bowl in the box
