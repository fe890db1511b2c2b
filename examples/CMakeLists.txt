# Each example checks its own results, and so is a test too.

add_executable(example_table table.c)
add_test(NAME example_table COMMAND example_table ${CMAKE_CURRENT_BINARY_DIR}/readings.lance)

add_executable(example_host host.cpp)
add_test(NAME example_host COMMAND example_host)

foreach(example example_table example_host)
  target_link_libraries(${example} PRIVATE mini::mini Threads::Threads)
  mini_set_flags(${example})
endforeach()
