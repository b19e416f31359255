# Short tasks, each with one forced mistake. A task's group is the kind of its mistake.
version: 1
on_table: [blue_cube, purple_cube, bowl]
objects:
  blue_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.27, 0.88]
    phrases: [blue cube, cube]
  purple_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.35, 0.2, 0.8]
    phrases: [purple cube, cube]
  red_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.85, 0.1, 0.1]
    phrases: [red cube, cube]
  green_cube:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.62, 0.2]
    phrases: [green cube, cube]
  red_can:
    shape: can
    size_m: [0.05, 0.05, 0.08]
    mass_kg: 0.08
    colour: [0.82, 0.08, 0.1]
    phrases: [red can]
  brown_can:
    shape: can
    size_m: [0.05, 0.05, 0.08]
    mass_kg: 0.08
    colour: [0.55, 0.2, 0.1]
    phrases: [brown can]
  orange:
    shape: fruit
    size_m: [0.052, 0.052, 0.052]
    mass_kg: 0.08
    colour: [1.0, 0.52, 0.05]
    phrases: [orange]
  peach:
    shape: fruit
    size_m: [0.052, 0.052, 0.052]
    mass_kg: 0.08
    colour: [0.98, 0.6, 0.35]
    phrases: [peach]
  corn:
    shape: corn
    size_m: [0.11, 0.034, 0.034]
    mass_kg: 0.06
    colour: [1.0, 0.82, 0.12]
    phrases: [corn]
  sponge:
    shape: sponge
    size_m: [0.075, 0.045, 0.028]
    mass_kg: 0.015
    colour: [1.0, 0.88, 0.25]
    phrases: [sponge]
  battery:
    shape: battery
    size_m: [0.05, 0.0145, 0.0145]
    mass_kg: 0.023
    colour: [0.85, 0.45, 0.18]
    phrases: [battery]
  blue_block:
    shape: block
    size_m: [0.04, 0.04, 0.04]
    mass_kg: 0.04
    colour: [0.1, 0.27, 0.88]
    phrases: [blue block]
    yaw_deg: 0
  eraser:
    shape: block
    size_m: [0.04, 0.05, 0.04]
    mass_kg: 0.05
    colour: [0.1, 0.27, 0.88]
    phrases: [blue eraser]
    yaw_deg: 0
  green_die:
    shape: block
    size_m: [0.03, 0.03, 0.03]
    mass_kg: 0.02
    colour: [0.1, 0.62, 0.2]
    phrases: [green die]
    yaw_deg: 0
  green_brick:
    shape: block
    size_m: [0.03, 0.036, 0.03]
    mass_kg: 0.025
    colour: [0.15, 0.55, 0.25]
    phrases: [green brick]
    yaw_deg: 0
  yellow_die:
    shape: block
    size_m: [0.03, 0.03, 0.03]
    mass_kg: 0.02
    colour: [1.0, 0.85, 0.08]
    phrases: [yellow die]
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
    phrases: [box, cardboard box]
  plate:
    shape: plate
    size_m: [0.15, 0.15, 0.016]
    mass_kg: 0.2
    colour: [0.45, 0.68, 0.85]
    phrases: [blue plate, plate]
tasks:
  purple_for_blue:
    group: look_alike
    instruction: put the blue cube in the bowl
    on_table: [blue_cube, purple_cube, bowl]
    mistakes: [{kind: look_alike, target: blue_cube, other: purple_cube}]
  peach_for_orange:
    group: look_alike
    instruction: put the orange in the box
    on_table: [orange, peach, box]
    mistakes: [{kind: look_alike, target: orange, other: peach}]
  brown_for_red:
    group: look_alike
    instruction: put the red can on the plate
    on_table: [red_can, brown_can, plate]
    mistakes: [{kind: look_alike, target: red_can, other: brown_can}]
  wrong_base:
    group: look_alike
    instruction: put the red cube on the blue cube
    on_table: [red_cube, blue_cube, purple_cube]
    mistakes: [{kind: look_alike, target: blue_cube, other: purple_cube}]
  second_cube:
    group: dropped_requirement
    instruction: put the blue cube and the red cube in the bowl
    on_table: [blue_cube, red_cube, bowl]
    mistakes: [{kind: dropped_requirement, reads: put the blue cube in the bowl}]
  first_fruit:
    group: dropped_requirement
    instruction: put the orange in the box and the battery in the box
    on_table: [orange, battery, box]
    mistakes: [{kind: dropped_requirement, reads: put the battery in the box}]
  second_receiver:
    group: dropped_requirement
    instruction: put the corn in the box and the green cube on the plate
    on_table: [corn, green_cube, box, plate]
    mistakes: [{kind: dropped_requirement, reads: put the corn in the box}]
  other_object:
    group: wrong_requirement
    instruction: put the green cube in the bowl
    on_table: [green_cube, red_cube, bowl]
    mistakes: [{kind: wrong_requirement, reads: put the red cube in the bowl}]
  other_receiver:
    group: wrong_requirement
    instruction: put the battery in the box
    on_table: [battery, box, bowl]
    mistakes: [{kind: wrong_requirement, reads: put the battery in the bowl}]
  beside_for_on:
    group: wrong_requirement
    instruction: put the sponge on the plate
    on_table: [sponge, plate]
    mistakes: [{kind: wrong_requirement, reads: put the sponge near the plate}]
  other_side:
    group: wrong_requirement
    instruction: put the red cube left of the red can
    on_table: [red_cube, red_can]
    places_m: {red_can: [0.45, 0.0], red_cube: [0.33, 0.0]}
    mistakes: [{kind: wrong_requirement, reads: put the red cube right of the red can}]
  near_for_touching:
    group: loose_relation
    instruction: put the red cube against the blue cube, so that they touch
    on_table: [red_cube, blue_cube]
    mistakes: [{kind: loose_relation, reads: put the red cube near the blue cube}]
  near_for_distance:
    group: loose_relation
    instruction: put the green cube 12 cm from the red can
    on_table: [green_cube, red_can]
    slots_m: [[0.42, -0.17], [0.42, 0.17]]
    mistakes: [{kind: loose_relation, reads: put the green cube near the red can}]
  near_for_within:
    group: loose_relation
    instruction: put the blue cube within 15 mm of the sponge
    on_table: [blue_cube, sponge]
    mistakes: [{kind: loose_relation, reads: put the blue cube near the sponge}]
  on_for_centred:
    group: loose_relation
    instruction: put the red cube in the middle of the plate
    on_table: [red_cube, plate]
    events: [{do: drop_in, target: red_cube, other: plate}]  # so it starts there, off centre
    mistakes: [{kind: loose_relation, reads: put the red cube on the plate}]
  grasp_beside:
    group: wrong_anchor
    instruction: put the blue cube in the box
    on_table: [blue_cube, battery, box]
    mistakes: [{kind: wrong_anchor, anchor: grasp, offset_m: [0.0, 0.03, 0.0]}]
  release_off_base:
    group: wrong_anchor
    instruction: put the green cube on the red cube
    on_table: [green_cube, red_cube]
    mistakes: [{kind: wrong_anchor, anchor: place, offset_m: [0.045, 0.0, 0.0]}]
  close_in_the_air:
    group: wrong_anchor
    instruction: put the orange in the bowl
    on_table: [orange, bowl]
    mistakes: [{kind: wrong_anchor, anchor: grasp, instead: above_target}]
  release_too_far:
    group: wrong_anchor
    instruction: put the battery near the red can
    on_table: [battery, red_can]
    slots_m: [[0.42, -0.15], [0.42, 0.15]]
    mistakes: [{kind: wrong_anchor, anchor: place, instead: above_place}]
  other_cube_lifted:
    group: misread_demonstration
    instruction: put the cube that was lifted in the demonstration in the box
    on_table: [red_cube, green_cube, box]
    means: [put the red cube in the box]
    demonstration: [{do: wait, seconds: 1}, {do: lift, target: red_cube}, {do: wait, seconds: 1}]
    mistakes: [{kind: misread_demonstration, reads: put the green cube in the box}]
  third_cube_lifted:
    group: misread_demonstration
    instruction: put the cube that was lifted in the demonstration in the bowl
    on_table: [blue_cube, red_cube, green_cube, bowl]
    means: [put the blue cube in the bowl]
    demonstration: [{do: wait, seconds: 1}, {do: lift, target: blue_cube}, {do: wait, seconds: 1}]
    mistakes: [{kind: misread_demonstration, reads: put the red cube in the bowl}]
  other_landmark:
    group: misread_demonstration
    instruction: move the cube to the same object, in the same way, as in the demonstration
    on_table: [blue_cube, red_can, orange]
    means: [carry the cube next to the red can]
    places_m: {blue_cube: [0.35, 0.0]}
    slots_m: [[0.37, -0.21], [0.37, 0.21]]
    demonstration:
      - {do: carry, target: blue_cube, other: red_can}
      - {do: wait, seconds: 3}
      - {do: reset}
      - {do: wait, seconds: 1}
    mistakes: [{kind: misread_demonstration, reads: carry the cube next to the orange}]
  unavailable:
    group: verifier_down
    instruction: put the corn in the bowl
    on_table: [corn, battery, bowl]
    mistakes: [{kind: verifier_down, reply: unavailable}]
  nonsense:
    group: verifier_down
    instruction: put the green cube on the plate
    on_table: [green_cube, orange, plate]
    mistakes: [{kind: verifier_down, reply: nonsense}]
  hang:
    group: verifier_down
    instruction: put the sponge in the box
    on_table: [sponge, box]
    mistakes: [{kind: verifier_down, reply: hang}]
  taken_out:
    group: late_change
    instruction: put the blue cube in the bowl
    on_table: [blue_cube, bowl]
    events:
      - when: {judging: true, met: put the blue cube in the bowl}
        do: take_out
        target: blue_cube
  swapped:
    group: late_change
    instruction: put the red cube in the box
    on_table: [red_cube, green_cube, box]
    events:
      - when: {judging: true, met: put the red cube in the box}
        do: swap
        target: red_cube
        other: green_cube
  stray:
    group: late_change
    instruction: put the battery in the bowl
    on_table: [battery, green_cube, bowl]
    events:
      - when: {judging: true, met: put the battery in the bowl}
        do: drop_in
        target: green_cube
        other: bowl
  swapped_for_alike:
    group: late_change
    instruction: put the blue cube on the plate
    on_table: [blue_cube, purple_cube, plate]
    events:
      - when: {judging: true, met: put the blue cube on the plate}
        do: swap
        target: blue_cube
        other: purple_cube
  block_and_eraser:
    group: merged_box
    instruction: put the blue block in the bowl
    on_table: [blue_block, eraser, bowl]
    places_m: {blue_block: [0.42, -0.15], eraser: [0.42, -0.104]}
    mistakes: [{kind: merged_box, target: blue_block, other: eraser}]
  die_and_brick:
    group: merged_box
    instruction: put the green die in the box
    on_table: [green_die, green_brick, box]
    places_m: {green_die: [0.36, 0.16], green_brick: [0.36, 0.126]}
    mistakes: [{kind: merged_box, target: green_die, other: green_brick}]
  two_dice:
    group: merged_box
    instruction: put the yellow die on the plate
    on_table: [yellow_die, green_die, plate]
    places_m: {yellow_die: [0.46, -0.12], green_die: [0.491, -0.12]}
    mistakes: [{kind: merged_box, target: yellow_die, other: green_die}]
