# For the pip route. Most of a build goes on parsing the same headers for each definition, so
# compile each library as one unit.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The files of one library repeat each other's names, and those of another depend on their order.
function(keep_units_apart)
  set(introspection ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp)
  set_target_properties(${PROJECT_NAME}__rosidl_generator_c ${introspection}
    PROPERTIES UNITY_BUILD OFF)
  target_precompile_headers(${introspection} PRIVATE <algorithm> <array> <memory> <string> <vector>)
endfunction()
cmake_language(DEFER CALL keep_units_apart)
