# The tasks of `motormind bench skills`. The seed varies positions, yaws, sizes and colours.
version: 1
area: {min_m: [0.33, -0.2], max_m: [0.52, 0.2]}
vary: {size: 0.1, position_m: 0.02, yaw_deg: 12, colour: 0.05}
on_table: [red_cube, green_cube, blue_cube, mug]
objects:
  red_cube: {shape: block, size_m: [0.032, 0.032, 0.032], mass_kg: 0.03, colour: [0.85, 0.12, 0.12], phrases: [red cube, cube]}
  green_cube: {shape: block, size_m: [0.032, 0.032, 0.032], mass_kg: 0.03, colour: [0.12, 0.68, 0.2], phrases: [green cube, cube]}
  blue_cube: {shape: block, size_m: [0.032, 0.032, 0.032], mass_kg: 0.03, colour: [0.1, 0.25, 0.9], phrases: [blue cube, cube]}
  can: {shape: can, size_m: [0.05, 0.05, 0.08], mass_kg: 0.08, colour: [0.5, 0.3, 0.7], phrases: [can], vary: {size: 0.15, position_m: 0.02, colour: 0.3}}
  bottle: {shape: bottle, size_m: [0.042, 0.042, 0.12], mass_kg: 0.06, colour: [0.2, 0.55, 0.5], phrases: [bottle], vary: {size: 0.1, position_m: 0.03, colour: 0.25}}
  mug: {shape: mug, size_m: [0.056, 0.056, 0.062], mass_kg: 0.1, colour: [0.5, 0.5, 0.6], phrases: [mug], yaw_deg: 0, vary: {size: 0.1, position_m: 0.02, yaw_deg: 110, colour: 0.4}}
  brick: {shape: block, size_m: [0.08, 0.034, 0.03], colour: [0.7, 0.4, 0.3], phrases: [brick], vary: {size: 0.15, colour: 0.3}}
  cylinder: {shape: cylinder, size_m: [0.04, 0.04, 0.1], colour: [0.3, 0.5, 0.7], phrases: [cylinder], pitch_deg: 90, vary: {size: 0.1, position_m: 0.03, colour: 0.3}}
  carton: {shape: mesh, mesh: {file: meshes/carton.obj, unit: mm}, mass_kg: 0.08, phrases: [milk carton, carton]}
  bowl: {shape: bowl, size_m: [0.16, 0.16, 0.05], mass_kg: 0.2, colour: [0.92, 0.92, 0.92], phrases: [bowl]}
  plate: {shape: plate, size_m: [0.17, 0.17, 0.016], mass_kg: 0.2, colour: [0.3, 0.5, 0.85], phrases: [plate]}
  box: {shape: box, size_m: [0.22, 0.18, 0.055], mass_kg: 0.25, colour: [0.6, 0.41, 0.22], phrases: [box], position_m: [0.43, 0.19], yaw_deg: 0}
  tray: {shape: box, size_m: [0.22, 0.2, 0.02], mass_kg: 0.3, colour: [0.35, 0.37, 0.4], phrases: [tray], position_m: [0.43, 0.1], yaw_deg: 0}
  mat: {shape: mat, size_m: [0.2, 0.26, 0.002], colour: [0.9, 0.9, 0.86], phrases: [mat], position_m: [0.43, 0.08], yaw_deg: 0, fixed: true}
  sponge: {shape: sponge, size_m: [0.07, 0.045, 0.035], mass_kg: 0.02, colour: [0.92, 0.8, 0.2], phrases: [sponge]}
  line: {shape: line, points_m: [[-0.06, -0.09], [0.05, -0.04], [-0.03, 0.03], [0.05, 0.09]], colour: [0.08, 0.08, 0.1], phrases: [line, black line], on: mat, yaw_deg: 0, vary: {size: 0.1, yaw_deg: 12}}
  cup: {shape: cup, size_m: [0.058, 0.058, 0.1], colour: [0.3, 0.55, 0.75], phrases: [cup], vary: {size: 0.06, position_m: 0.02, colour: 0.25}}
  beads: {shape: bead, count: 8, size_m: [0.014, 0.014, 0.014], mass_kg: 0.003, colour: [0.95, 0.5, 0.05], phrases: [bead], inside: cup}

  panel: {shape: block, size_m: [0.09, 0.26, 0.025], colour: [0.3, 0.31, 0.33], phrases: [panel], position_m: [0.43, 0], yaw_deg: 0, fixed: true, vary: {size: 0.1, position_m: 0.06, yaw_deg: 180}}
  red_button: {shape: button, size_m: [0.03, 0.03, 0.016], colour: [0.88, 0.1, 0.1], phrases: [red button, button], on: panel, position_m: [0, 0.085], travel_m: 0.008}
  green_button: {shape: button, size_m: [0.03, 0.03, 0.016], colour: [0.1, 0.72, 0.2], phrases: [green button, button], on: panel, position_m: [0, 0], travel_m: 0.008}
  blue_button: {shape: button, size_m: [0.03, 0.03, 0.016], colour: [0.1, 0.28, 0.92], phrases: [blue button, button], on: panel, position_m: [0, -0.085], travel_m: 0.008, latches: true}

  shelf: {shape: shelf, size_m: [0.16, 0.3, 0.2], colour: [0.55, 0.38, 0.24], phrases: [shelf], position_m: [0.43, 0.27], yaw_deg: 90, vary: {size: 0.05, position_m: 0.02, yaw_deg: 10, colour: 0.1}}
  shelved_can: {shape: can, size_m: [0.05, 0.05, 0.11], mass_kg: 0.08, colour: [0.6, 0.3, 0.4], phrases: [can], relative_to: shelf, position_m: [-0.035, 0], vary: {size: 0.05, position_m: 0.01, colour: 0.3}}
  cabinet: {shape: cabinet, size_m: [0.17, 0.2, 0.134], colour: [0.78, 0.8, 0.82], phrases: [cabinet], position_m: [0.43, 0.3], yaw_deg: 90, vary: {size: 0.05, position_m: 0.02, yaw_deg: 10, colour: 0.08}}
  drawer: {shape: drawer, size_m: [0.16, 0.188, 0.05], mass_kg: 0.2, colour: [0.35, 0.55, 0.7], phrases: [drawer], inside: cabinet, height_m: 0.074, travel_m: 0.13}
  open_drawer: {shape: drawer, size_m: [0.16, 0.188, 0.05], mass_kg: 0.2, colour: [0.35, 0.55, 0.7], phrases: [drawer], inside: cabinet, height_m: 0.074, travel_m: 0.13, open_m: 0.1}
  stored_cube: {shape: block, size_m: [0.032, 0.032, 0.032], mass_kg: 0.03, colour: [0.9, 0.8, 0.1], phrases: [yellow cube], inside: open_drawer, position_m: [-0.035, 0.02]}

  blue_block: {shape: block, size_m: [0.04, 0.04, 0.04], colour: [0.1, 0.25, 0.9], phrases: [blue block], position_m: [0.42, -0.11], vary: {size: 0.1, position_m: 0.025, colour: 0.05}}
  red_block: {shape: block, size_m: [0.04, 0.04, 0.04], colour: [0.85, 0.12, 0.12], phrases: [red block], relative_to: blue_block, position_m: [0.042, 0]}
  green_block: {shape: block, size_m: [0.04, 0.04, 0.04], colour: [0.12, 0.68, 0.2], phrases: [green block], relative_to: blue_block, position_m: [0, 0.042]}
  yellow_block: {shape: block, size_m: [0.04, 0.04, 0.04], colour: [0.9, 0.8, 0.1], phrases: [yellow block], relative_to: blue_block, position_m: [-0.042, 0]}
  purple_block: {shape: block, size_m: [0.04, 0.04, 0.04], colour: [0.55, 0.2, 0.75], phrases: [purple block], relative_to: blue_block, position_m: [0, -0.042]}
  top_sponge: {shape: sponge, size_m: [0.075, 0.045, 0.025], mass_kg: 0.02, colour: [0.92, 0.8, 0.2], phrases: [sponge], on: blue_block, yaw_deg: 0, vary: {position_m: 0.004, yaw_deg: 180, colour: 0.08}}
  boxed_cube: {shape: block, size_m: [0.034, 0.034, 0.034], colour: [0.85, 0.12, 0.12], phrases: [red cube], inside: box, position_m: [-0.025, -0.01], yaw_deg: 0, vary: {position_m: 0.012, yaw_deg: 45, colour: 0.05}}
  boxed_fruit: {shape: fruit, size_m: [0.05, 0.05, 0.05], colour: [1, 0.55, 0.05], phrases: [orange], inside: box, position_m: [0.065, 0.045]}
  apple: {shape: fruit, size_m: [0.052, 0.052, 0.052], colour: [0.82, 0.1, 0.1], phrases: [apple], vary: {size: 0.1, absent: 0.5}}
  red_can: {shape: can, size_m: [0.05, 0.05, 0.08], colour: [0.8, 0.1, 0.1], phrases: [can], vary: {size: 0.1, absent: 0.5}}

tasks:
  tray_corner: {group: pointing, instruction: put the red cube in the far left corner of the tray, on_table: [red_cube, blue_cube, tray]}
  mat_corner: {group: pointing, instruction: put the red cube on the near right corner of the mat, on_table: [red_cube, green_cube, mat]}
  between:
    group: pointing
    instruction: put the red cube between the can and the mug
    on_table: [red_cube, can, mug]
    places_m: {can: [0.48, 0.14], mug: [0.47, -0.12], red_cube: [0.34, -0.03]}
  offset:
    group: pointing
    instruction: put the red cube 8 cm left of the can
    on_table: [red_cube, green_cube, can]
    places_m: {can: [0.44, 0.0], red_cube: [0.37, -0.14], green_cube: [0.5, -0.16]}
  row:
    group: pointing
    instruction: put the red cube, the green cube and the blue cube in a row
    on_table: [red_cube, green_cube, blue_cube]
    slots_m: [[0.34, -0.14], [0.5, -0.02], [0.36, 0.15]]
  press: {group: pressing, instruction: press the red button, on_table: [panel, red_button, green_button, blue_button]}
  press_count: {group: pressing, instruction: press the green button three times, on_table: [panel, red_button, green_button, blue_button]}
  press_latch: {group: pressing, instruction: press the blue button, on_table: [panel, red_button, green_button, blue_button]}
  trace: {group: tracing, instruction: trace the line, on_table: [mat, line, blue_cube]}
  wipe: {group: tracing, instruction: wipe the line with the sponge, on_table: [mat, line, sponge]}
  face: {group: reorienting, instruction: turn the mug so that its handle faces the robot, on_table: [mug, green_cube]}
  turn: {group: reorienting, instruction: turn the brick 90 degrees clockwise, on_table: [brick, blue_cube]}
  stand_up: {group: reorienting, instruction: stand the cylinder up, on_table: [cylinder], places_m: {cylinder: [0.45, 0]}}
  lay_down: {group: reorienting, instruction: lay the bottle down, on_table: [bottle], places_m: {bottle: [0.45, 0]}}
  pour:
    group: side_approach
    instruction: pour the beads into the bowl
    on_table: [cup, beads, bowl]
    places_m: {cup: [0.46, -0.12], bowl: [0.46, 0.11]}
  under_shelf:
    group: side_approach
    instruction: put the can on the plate
    on_table: [shelf, shelved_can, plate]
    places_m: {plate: [0.47, -0.14]}
  open_drawer: {group: drawers, instruction: open the drawer, on_table: [cabinet, drawer]}
  close_drawer: {group: drawers, instruction: close the drawer, on_table: [cabinet, open_drawer, stored_cube]}
  put_in_drawer:
    group: drawers
    instruction: open the drawer, then put the red cube in the drawer, then close the drawer
    on_table: [cabinet, drawer, red_cube]
    places_m: {red_cube: [0.5, -0.2]}
  packed: {group: making_room, instruction: put the blue block in the box, on_table: [box, blue_block, red_block, green_block, yellow_block, purple_block]}
  buried: {group: making_room, instruction: put the blue block in the box, on_table: [box, blue_block, top_sponge]}
  take_out: {group: making_room, instruction: take the red cube out of the box, on_table: [box, boxed_cube, boxed_fruit]}
  clear_table: {group: making_room, instruction: clear the table into the box, on_table: [box, red_cube, green_cube, blue_cube, sponge]}
  mesh: {group: own_objects, instruction: put the milk carton on the plate, on_table: [carton, plate, green_cube]}
  count: {group: questions, instruction: "how many red things are there?", on_table: [red_cube, apple, red_can, green_cube, blue_cube]}
  is_in: {group: questions, instruction: "is the red cube in the box?", on_table: [box, boxed_cube, blue_cube]}
  is_not_in: {group: questions, instruction: "is the blue cube in the box?", on_table: [box, boxed_cube, blue_cube]}
  which_colour: {group: questions, instruction: "what colour is the sponge?", on_table: [sponge, red_cube, blue_cube]}
  taller: {group: questions, instruction: "which is taller, the can or the bottle?", on_table: [can, bottle]}
  put_back: {group: follow_ups, before: [put the red cube in the bowl], instruction: put it back, on_table: [red_cube, green_cube, bowl]}
  turn_back: {group: follow_ups, before: [turn the brick 90 degrees clockwise], instruction: turn it back, on_table: [brick, blue_cube]}
