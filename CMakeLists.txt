cmake_minimum_required(VERSION 3.21)
project(motormind_ros)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(interface_deps action_msgs builtin_interfaces geometry_msgs std_msgs)
foreach(dep ${interface_deps})
  find_package(${dep} REQUIRED)
endforeach()
include(cmake/ros_wheels.cmake)
if(MOTORMIND_PIP_BUILD)
  include(cmake/pip_build.cmake)
endif()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${interface_deps})

# rosidl has already called ament_python_install_package(${PROJECT_NAME}) and a second call
# is an error, so add our modules to the same folder. This must come after the line above:
# our __init__.py then replaces the generated, empty one. Under pip, setuptools does this.
if(NOT MOTORMIND_PIP_BUILD)
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}
    PATTERN "*.pyc" EXCLUDE PATTERN "__pycache__" EXCLUDE)
endif()

# One `ros2 run` executable for each console_scripts line of setup.cfg
# (which an sdist re-indents with tabs).
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS setup.cfg)
set(entry_regex "^[ \t]+([a-z0-9_]+) = (motormind_ros[a-z0-9_.]*):([a-z_]+)$")
file(STRINGS setup.cfg entries REGEX "${entry_regex}")
if(NOT entries)
  message(FATAL_ERROR "no console_scripts found in setup.cfg")
endif()
foreach(entry ${entries})
  string(REGEX MATCH "${entry_regex}" _ "${entry}")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/scripts/${CMAKE_MATCH_1})
  file(GENERATE OUTPUT ${script}
    CONTENT "#!/usr/bin/env python3\nimport sys\nfrom ${CMAKE_MATCH_2} import ${CMAKE_MATCH_3}\nsys.exit(${CMAKE_MATCH_3}())\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${script} DESTINATION lib/${PROJECT_NAME})
endforeach()
if(NOT MOTORMIND_PIP_BUILD)  # so that `motormind stop` is on the PATH of a sourced workspace
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/scripts/motormind DESTINATION bin)
endif()

install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME})
ament_export_dependencies(rosidl_default_runtime)
ament_package()
