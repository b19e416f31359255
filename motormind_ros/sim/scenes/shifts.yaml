# A table that a person keeps changing, and instructions that they think better of.
version: 1
on_table: [can, apple, sponge, mug, bowl]
objects:
  can:
    shape: can
    size_m: [0.05, 0.05, 0.08]
    mass_kg: 0.08
    colour: [0.82, 0.08, 0.1]
    phrases: [red can, can, soda can, drink can]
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
  plate:
    shape: plate
    size_m: [0.15, 0.15, 0.016]
    mass_kg: 0.2
    colour: [0.45, 0.68, 0.85]
    phrases: [blue plate, plate]
  box:
    shape: box
    size_m: [0.16, 0.14, 0.05]
    mass_kg: 0.12
    colour: [0.6, 0.41, 0.22]
    phrases: [box, open box, cardboard box, brown box]
tasks:
  box_once:
    group: scene_shifts
    instruction: put the can in the box
    on_table: [can, apple, box]
    events:
      - {when: {holding: can, gripper_near: box, within_m: 0.08}, do: shift, target: box}
  base_once:
    group: scene_shifts
    instruction: stack the red cube on the blue cube
    on_table: [red_cube, blue_cube, sponge]
    events:
      - {when: {holding: red_cube, gripper_near: blue_cube, within_m: 0.08}, do: shift, target: blue_cube}
  full_bowl_once:
    group: scene_shifts
    instruction: put the orange in the bowl, then put the battery in the bowl
    on_table: [orange, battery, bowl]
    events:
      - {when: {holding: battery, gripper_near: bowl, within_m: 0.08}, do: shift, target: bowl}
  bowl_twice:
    group: scene_shifts
    instruction: put the apple in the bowl
    on_table: [apple, mug, bowl]
    events:
      - {when: {holding: apple, gripper_near: bowl, within_m: 0.08}, do: shift, target: bowl}
      - {when: {holding: apple, gripper_near: bowl, within_m: 0.08}, do: shift, target: bowl}
  plate_twice:
    group: scene_shifts
    instruction: put the sponge on the plate
    on_table: [sponge, can, plate]
    events:
      - {when: {holding: sponge, gripper_near: plate, within_m: 0.08}, do: shift, target: plate}
      - {when: {holding: sponge, gripper_near: plate, within_m: 0.08}, do: shift, target: plate}
  box_thrice:
    group: scene_shifts
    instruction: put the corn in the box
    on_table: [corn, blue_cube, box]
    events:
      - {when: {holding: corn, gripper_near: box, within_m: 0.08}, do: shift, target: box}
      - {when: {holding: corn, gripper_near: box, within_m: 0.08}, do: shift, target: box}
      - {when: {holding: corn, gripper_near: box, within_m: 0.08}, do: shift, target: box}
  taken_out_once:
    group: scene_shifts
    instruction: put all the cubes in the box
    on_table: [red_cube, blue_cube, orange, box]
    events:
      - {when: {met: put the red cube in the box, after_s: 0.5}, do: take_out, target: red_cube}
  orange_twice:
    group: scene_shifts
    instruction: put the orange in the bowl
    on_table: [orange, apple, bowl]
    events:
      - {when: {gripper_near: orange, below_m: 0.15}, do: shift, target: orange}
      - {when: {gripper_near: orange, below_m: 0.15}, do: shift, target: orange}
  battery_thrice:
    group: scene_shifts
    instruction: put the battery in the box
    on_table: [battery, sponge, box]
    events:
      - {when: {gripper_near: battery, below_m: 0.15}, do: shift, target: battery}
      - {when: {gripper_near: battery, below_m: 0.15}, do: shift, target: battery, slide_s: 0}
      - {when: {gripper_near: battery, below_m: 0.15}, do: shift, target: battery, distance_m: 0.15}
  mug_thrice:
    group: scene_shifts
    instruction: stand the mug on the plate
    on_table: [mug, corn, plate]
    events:
      - {when: {gripper_near: mug, below_m: 0.15}, do: shift, target: mug}
      - {when: {gripper_near: mug, below_m: 0.15}, do: shift, target: mug}
      - {when: {gripper_near: mug, below_m: 0.15}, do: shift, target: mug}
  other_place:
    group: instruction_changes
    instruction: put the apple in the bowl
    on_table: [apple, bowl, box]
    events:
      - when: {holding: apple}
        do: instruct
        instruction: put the apple in the box instead
  other_place_late:
    group: instruction_changes
    instruction: put the can in the box
    on_table: [can, box, plate]
    events:
      - when: {holding: can, gripper_near: box}
        do: instruct
        instruction: put the can on the plate instead
  other_object_held:
    group: instruction_changes
    instruction: put the blue cube in the bowl
    on_table: [blue_cube, orange, bowl]
    events:
      - when: {holding: blue_cube}
        do: instruct
        instruction: put the orange in the bowl instead
  other_object_early:
    group: instruction_changes
    instruction: put the sponge in the box
    on_table: [sponge, corn, battery, box]
    untouched: [sponge]
    goals:
      - instructions: ["leave the sponge alone, and put the vegetable in the box"]
        means: [put the corn in the box]
    events:
      - when: {gripper_near: sponge, below_m: 0.2}
        do: instruct
        instruction: leave the sponge alone, and put the vegetable in the box
  extra_step:
    group: instruction_changes
    instruction: put the red cube in the box
    on_table: [red_cube, plate, box]
    events:
      - when: {holding: red_cube}
        do: instruct
        instruction: put the red cube on the plate, then put it in the box
