# Tasks that no single frame can solve, two from each of RoboMME's families.
# The seed takes one of a task's variants, and deals its objects to its slots.
version: 1
on_table: [red_cube, green_cube, blue_cube, box]
objects:
  red_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.85, 0.1, 0.1]
    phrases: [red cube, red block, cube, block]
    yaw_deg: 0
  green_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.62, 0.2]
    phrases: [green cube, green block, cube, block]
    yaw_deg: 0
  blue_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.27, 0.88]
    phrases: [blue cube, blue block, cube, block]
    yaw_deg: 0
  yellow_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [1.0, 0.85, 0.08]
    phrases: [yellow cube, yellow block, cube, block]
    yaw_deg: 0
  purple_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.52, 0.2, 0.72]
    phrases: [purple cube, purple block, cube, block]
    yaw_deg: 0
  small_cube:
    shape: block
    size_m: [0.03, 0.03, 0.03]
    mass_kg: 0.02
    colour: [0.85, 0.1, 0.1]
    phrases: [red cube, red block, cube, block]
    yaw_deg: 0
  cup_1:
    shape: cover
    size_m: [0.058, 0.058, 0.06]
    mass_kg: 0.04
    colour: [0.1, 0.5, 0.62]
    phrases: [cup, teal cup, upturned cup, cover]
    yaw_deg: 0
  cup_2:
    shape: cover
    size_m: [0.058, 0.058, 0.06]
    mass_kg: 0.04
    colour: [0.1, 0.5, 0.62]
    phrases: [cup, teal cup, upturned cup, cover]
    yaw_deg: 0
  cup_3:
    shape: cover
    size_m: [0.058, 0.058, 0.06]
    mass_kg: 0.04
    colour: [0.1, 0.5, 0.62]
    phrases: [cup, teal cup, upturned cup, cover]
    yaw_deg: 0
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
    yaw_deg: 0
  blue_plate:
    shape: plate
    size_m: [0.13, 0.13, 0.016]
    mass_kg: 0.2
    colour: [0.3, 0.55, 0.9]
    phrases: [blue plate, plate]
  green_plate:
    shape: plate
    size_m: [0.13, 0.13, 0.016]
    mass_kg: 0.2
    colour: [0.25, 0.68, 0.35]
    phrases: [green plate, plate]
  white_plate:
    shape: plate
    size_m: [0.13, 0.13, 0.016]
    mass_kg: 0.2
    colour: [0.96, 0.96, 0.95]
    phrases: [white plate, plate]
  can:
    shape: can
    size_m: [0.05, 0.05, 0.08]
    mass_kg: 0.08
    colour: [0.82, 0.08, 0.1]
    phrases: [red can, can, soda can]
  mug:
    shape: mug
    size_m: [0.056, 0.056, 0.062]
    mass_kg: 0.1
    colour: [0.55, 0.3, 0.75]
    phrases: [purple mug, mug]
    yaw_deg: 45
  orange:
    shape: fruit
    size_m: [0.052, 0.052, 0.052]
    mass_kg: 0.08
    colour: [1.0, 0.52, 0.05]
    phrases: [orange, fruit]
  lamp:
    shape: lamp
    size_m: [0.056, 0.056, 0.1]
    mass_kg: 0.2
    colour: [0.25, 0.25, 0.28]
    phrases: [lamp, light bulb]
  light:
    shape: glow
    size_m: [0.07, 0.07, 0.07]
    mass_kg: 0.01
    colour: [1.0, 0.95, 0.35]
    phrases: [lamp light]
  ring:
    shape: ring
    size_m: [0.1, 0.1, 0.01]
    mass_kg: 0.01
    colour: [1.0, 0.1, 0.85]
    phrases: [pink ring, ring]
tasks:
  feeder:
    group: counting
    instruction: put the cubes in the bowl as they come, and stop after three
    means: [put three cubes in the bowl in all]
    on_table: [bowl]
    places_m: {bowl: [0.44, -0.1]}
    feeder:
      objects: [red_cube, green_cube, blue_cube, yellow_cube, purple_cube]
      at_m: [0.44, 0.13]
      receiver: bowl
  flashes:
    group: counting
    instruction: watch the lamp for 14 seconds, then put as many cubes in the box as it flashed
    on_table: [red_cube, green_cube, blue_cube, yellow_cube, box, lamp, light]
    places_m: {box: [0.34, 0.0], lamp: [0.33, 0.26]}
    slots_m: [[0.5, -0.195], [0.5, -0.065], [0.5, 0.065], [0.5, 0.195]]
    variants:
      - means: [put one cube in the box]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: signal, target: lamp, other: light}
      - means: [put two cubes in the box]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: signal, target: lamp, other: light}
              - {do: wait}
              - {do: signal, target: lamp, other: light}
      - means: [put three cubes in the box]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: signal, target: lamp, other: light}
              - {do: wait}
              - {do: signal, target: lamp, other: light}
              - {do: wait}
              - {do: signal, target: lamp, other: light}
  shuffle_shown:
    group: permanence
    instruction: lift the cup that hides the red cube at the end of the demonstration
    on_table: [small_cube, cup_1, cup_2, cup_3]
    places_m: {small_cube: [0.56, 0.0]}
    slots_m: [[0.44, -0.14], [0.44, 0.0], [0.44, 0.14]]
    demonstration: [{do: wait, seconds: 3}]
    variants:
      - means: [lift cup_1]
        untouched: [cup_2, cup_3]
        demonstration:
          - {do: hide, target: small_cube, other: cup_1}
          - {do: swap, target: cup_1, other: cup_2, seconds: 3}
          - {do: swap, target: cup_2, other: cup_3, seconds: 3}
          - {do: swap, target: cup_1, other: cup_3, seconds: 3}
          - {do: wait, seconds: 4}
      - means: [lift cup_2]
        untouched: [cup_1, cup_3]
        demonstration:
          - {do: hide, target: small_cube, other: cup_2}
          - {do: swap, target: cup_1, other: cup_2, seconds: 3}
          - {do: swap, target: cup_2, other: cup_3, seconds: 3}
          - {do: swap, target: cup_1, other: cup_3, seconds: 3}
          - {do: wait, seconds: 4}
      - means: [lift cup_3]
        untouched: [cup_1, cup_2]
        demonstration:
          - {do: hide, target: small_cube, other: cup_3}
          - {do: swap, target: cup_1, other: cup_2, seconds: 3}
          - {do: swap, target: cup_1, other: cup_3, seconds: 3}
          - {do: swap, target: cup_2, other: cup_3, seconds: 3}
          - {do: wait, seconds: 4}
  shuffle_live:
    group: permanence
    instruction: watch the cups for 17 seconds, then lift the one that hides the red cube
    on_table: [small_cube, cup_1, cup_2, cup_3]
    places_m: {small_cube: [0.56, 0.0]}
    slots_m: [[0.44, -0.14], [0.44, 0.0], [0.44, 0.14]]
    variants:
      - means: [lift cup_1]
        untouched: [cup_2, cup_3]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: hide, target: small_cube, other: cup_1}
              - {do: swap, target: cup_1, other: cup_2, seconds: 3}
              - {do: swap, target: cup_2, other: cup_3, seconds: 3}
              - {do: swap, target: cup_1, other: cup_3, seconds: 3}
      - means: [lift cup_2]
        untouched: [cup_1, cup_3]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: hide, target: small_cube, other: cup_2}
              - {do: swap, target: cup_1, other: cup_2, seconds: 3}
              - {do: swap, target: cup_2, other: cup_3, seconds: 3}
              - {do: swap, target: cup_1, other: cup_3, seconds: 3}
      - means: [lift cup_3]
        untouched: [cup_1, cup_2]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: hide, target: small_cube, other: cup_3}
              - {do: swap, target: cup_1, other: cup_2, seconds: 3}
              - {do: swap, target: cup_1, other: cup_3, seconds: 3}
              - {do: swap, target: cup_2, other: cup_3, seconds: 3}
  marked:
    group: reference
    instruction: watch the cubes for 10 seconds, then put the one that was marked in the box
    on_table: [red_cube, green_cube, blue_cube, yellow_cube, box, ring]
    places_m: {box: [0.34, 0.0]}
    slots_m: [[0.5, -0.195], [0.5, -0.065], [0.5, 0.065], [0.5, 0.195]]
    variants:
      - means: [put the red cube in the box]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: wait, seconds: 1}
              - {do: signal, target: red_cube, other: ring}
      - means: [put the green cube in the box]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: wait, seconds: 3}
              - {do: signal, target: green_cube, other: ring}
      - means: [put the blue cube in the box]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: wait, seconds: 2}
              - {do: signal, target: blue_cube, other: ring}
      - means: [put the yellow cube in the box]
        events:
          - when: {begun: true, after_s: 1.5}
            do: show
            steps:
              - {do: wait, seconds: 4}
              - {do: signal, target: yellow_cube, other: ring}
  lifted:
    group: reference
    instruction: put the cube that was lifted in the demonstration in the box
    on_table: [red_cube, green_cube, blue_cube, yellow_cube, box]
    places_m: {box: [0.34, 0.0]}
    slots_m: [[0.5, -0.195], [0.5, -0.065], [0.5, 0.065], [0.5, 0.195]]
    demonstration: [{do: wait, seconds: 4}]
    variants:
      - means: [put the red cube in the box]
        demonstration:
          - {do: lift, target: red_cube}
          - {do: wait, seconds: 11}
      - means: [put the green cube in the box]
        demonstration:
          - {do: wait, seconds: 5}
          - {do: lift, target: green_cube}
          - {do: wait, seconds: 6}
      - means: [put the blue cube in the box]
        demonstration:
          - {do: wait, seconds: 2}
          - {do: lift, target: blue_cube}
          - {do: wait, seconds: 9}
      - means: [put the yellow cube in the box]
        demonstration:
          - {do: wait, seconds: 7}
          - {do: lift, target: yellow_cube}
          - {do: wait, seconds: 4}
  method:
    group: imitation
    instruction: move the cube to the same object, in the same way, as in the demonstration
    on_table: [blue_cube, can, mug, orange]
    places_m: {blue_cube: [0.35, 0.0]}
    slots_m: [[0.35, -0.21], [0.35, 0.21], [0.555, 0.0]]
    demonstration: [{do: wait, seconds: 5}]
    variants:
      - means: [push the cube next to the can]
        demonstration:
          - {do: push, target: blue_cube, other: can}
          - {do: wait, seconds: 7}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube next to the mug]
        demonstration:
          - {do: carry, target: blue_cube, other: mug}
          - {do: wait, seconds: 7}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [push the cube next to the orange]
        demonstration:
          - {do: push, target: blue_cube, other: orange}
          - {do: wait, seconds: 7}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube next to the can]
        demonstration:
          - {do: carry, target: blue_cube, other: can}
          - {do: wait, seconds: 7}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [push the cube next to the mug]
        demonstration:
          - {do: push, target: blue_cube, other: mug}
          - {do: wait, seconds: 7}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube next to the orange]
        demonstration:
          - {do: carry, target: blue_cube, other: orange}
          - {do: wait, seconds: 7}
          - {do: reset}
          - {do: wait, seconds: 1}
  route:
    group: imitation
    instruction: carry the cube to the same plates, in the same order, as in the demonstration
    on_table: [red_cube, blue_plate, green_plate, white_plate]
    places_m: {red_cube: [0.35, 0.0]}
    slots_m: [[0.48, -0.18], [0.5, 0.0], [0.48, 0.18]]
    demonstration: [{do: wait, seconds: 3}]
    variants:
      - means: [carry the cube onto the blue plate then carry it onto the green plate]
        demonstration:
          - {do: carry, target: red_cube, other: blue_plate}
          - {do: wait, seconds: 1}
          - {do: carry, target: red_cube, other: green_plate}
          - {do: wait, seconds: 3}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube onto the green plate then carry it onto the white plate]
        demonstration:
          - {do: carry, target: red_cube, other: green_plate}
          - {do: wait, seconds: 1}
          - {do: carry, target: red_cube, other: white_plate}
          - {do: wait, seconds: 3}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube onto the white plate then carry it onto the blue plate]
        demonstration:
          - {do: carry, target: red_cube, other: white_plate}
          - {do: wait, seconds: 1}
          - {do: carry, target: red_cube, other: blue_plate}
          - {do: wait, seconds: 3}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube onto the green plate then carry it onto the blue plate]
        demonstration:
          - {do: carry, target: red_cube, other: green_plate}
          - {do: wait, seconds: 1}
          - {do: carry, target: red_cube, other: blue_plate}
          - {do: wait, seconds: 3}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube onto the white plate then carry it onto the green plate]
        demonstration:
          - {do: carry, target: red_cube, other: white_plate}
          - {do: wait, seconds: 1}
          - {do: carry, target: red_cube, other: green_plate}
          - {do: wait, seconds: 3}
          - {do: reset}
          - {do: wait, seconds: 1}
      - means: [carry the cube onto the blue plate then carry it onto the white plate]
        demonstration:
          - {do: carry, target: red_cube, other: blue_plate}
          - {do: wait, seconds: 1}
          - {do: carry, target: red_cube, other: white_plate}
          - {do: wait, seconds: 3}
          - {do: reset}
          - {do: wait, seconds: 1}
