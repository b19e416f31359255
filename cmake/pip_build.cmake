# Makes the pip route's build shorter. Include it just before rosidl_generate_interfaces().

# rclpy loads only the C type supports, and a wheel ships no headers for C++ code to use.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")

# Most of the compiling goes on parsing the same headers for each definition, so compile each
# library as one unit. Only the type descriptions cannot join one: they repeat each other's names.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
function(keep_descriptions_apart)
  get_target_property(sources ${PROJECT_NAME}__rosidl_generator_c SOURCES)
  list(FILTER sources INCLUDE REGEX "__description\\.c$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
cmake_language(DEFER CALL keep_descriptions_apart)
