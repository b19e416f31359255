# Things pass once on a belt, from the robot's right to its left.
version: 1
belt: {x_m: 0.49}
area: {min_m: [0.28, -0.2], max_m: [0.31, 0.2]}
on_table: [box]
on_belt: [can, apple, sponge]
objects:
  can:
    shape: can
    size_m: [0.05, 0.05, 0.08]
    mass_kg: 0.08
    colour: [0.82, 0.08, 0.1]
    phrases: [red can, can, soda can, drink can]
  blue_bottle:
    shape: bottle
    size_m: [0.042, 0.042, 0.11]
    mass_kg: 0.08
    colour: [0.3, 0.6, 0.95]
    phrases: [blue bottle, water bottle, bottle]
  green_bottle:
    shape: bottle
    size_m: [0.042, 0.042, 0.11]
    mass_kg: 0.08
    colour: [0.2, 0.75, 0.15]
    phrases: [green bottle, bottle]
  mug:
    shape: mug
    size_m: [0.056, 0.056, 0.062]
    mass_kg: 0.1
    colour: [0.55, 0.3, 0.75]
    phrases: [purple mug, mug, cup, coffee mug]
  apple:
    shape: fruit
    size_m: [0.056, 0.056, 0.056]
    mass_kg: 0.08
    colour: [0.8, 0.1, 0.12]
    phrases: [apple, red apple, fruit, food]
  orange:
    shape: fruit
    size_m: [0.052, 0.052, 0.052]
    mass_kg: 0.08
    colour: [1.0, 0.52, 0.05]
    phrases: [orange, fruit, food]
  corn:
    shape: corn
    size_m: [0.11, 0.034, 0.034]
    mass_kg: 0.06
    colour: [1.0, 0.82, 0.12]
    phrases: [corn, yellow corn, corn cob, ear of corn, vegetable, food]
  sponge:
    shape: sponge
    size_m: [0.075, 0.045, 0.028]
    mass_kg: 0.015
    colour: [1.0, 0.88, 0.25]
    phrases: [sponge, yellow sponge]
  battery:
    shape: battery
    size_m: [0.05, 0.0145, 0.0145]
    mass_kg: 0.023
    colour: [0.85, 0.45, 0.18]
    phrases: [battery, AA battery, black battery]
  red_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.85, 0.1, 0.1]
    phrases: [red cube, red block, cube, block]
  blue_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.27, 0.88]
    phrases: [blue cube, blue block, cube, block]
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
tasks:
  holds_coffee:
    group: dynamic_reasoning
    instruction: put the thing with coffee in it into the box
    means: [put the mug in the box]
    on_belt: [can, mug, sponge]
  holds_soda:
    group: dynamic_reasoning
    instruction: put whatever has a fizzy drink inside into the box
    means: [put the can in the box]
    on_belt: [apple, mug, can]
  for_washing:
    group: dynamic_reasoning
    instruction: I have dishes to wash; put what I need in the box
    means: [put the sponge in the box]
    on_belt: [corn, sponge, red_cube]
  for_a_remote:
    group: dynamic_reasoning
    instruction: my remote control is flat; put what it needs in the bowl
    means: [put the battery in the bowl]
    on_belt: [orange, battery, blue_cube]
    on_table: [bowl]
  not_food:
    group: dynamic_reasoning
    instruction: put the one that cannot be eaten in the box
    means: [put the blue cube in the box]
    on_belt: [apple, corn, blue_cube]
    untouched: [apple, corn]
  not_red:
    group: dynamic_reasoning
    instruction: leave everything red on the belt, and put the rest in the box
    means: [put the green bottle in the box]
    on_belt: [can, apple, green_bottle, red_cube]
    untouched: [can, apple, red_cube]
  between:
    group: dynamic_reasoning
    instruction: put the one that starts between the can and the mug in the box
    means: [put the orange in the box]
    on_belt: [can, orange, mug, apple]
  neighbour:
    group: dynamic_reasoning
    instruction: put the cube that starts next to the bottle in the bowl
    means: [put the red cube in the bowl]
    on_belt: [blue_cube, sponge, red_cube, blue_bottle]
    on_table: [bowl]
  all_fruit:
    group: dynamic_reasoning
    instruction: put all the fruit in the box
    on_belt: [apple, can, orange, corn]
  second_food:
    group: dynamic_reasoning
    instruction: counting from the front of the line, put the second food in the bowl
    means: [put the corn in the bowl]
    on_belt: [orange, blue_cube, corn, apple]
    on_table: [bowl]
  moving_mug:
    group: moving_objects
    instruction: put the mug in the box
    on_belt: [mug, sponge]
  moving_can:
    group: moving_objects
    instruction: put the can in the bowl
    on_belt: [blue_cube, can]
    on_table: [bowl]
  moving_bottle:
    group: moving_objects
    instruction: put the blue bottle in the box
    on_belt: [green_bottle, blue_bottle]
  moving_corn:
    group: moving_objects
    instruction: put the corn in the box
    on_belt: [apple, battery, corn]
  moving_cubes:
    group: moving_objects
    instruction: put the red cube in the bowl, then put the blue cube in the bowl
    on_belt: [blue_cube, red_cube]
    on_table: [bowl]
