# For the pip route. Most of a build goes on parsing the same headers for each definition, so
# compile each library as one unit. The files of rosidl_generator_c repeat each other's names.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
cmake_language(DEFER CALL
  set_target_properties ${PROJECT_NAME}__rosidl_generator_c PROPERTIES UNITY_BUILD OFF)
