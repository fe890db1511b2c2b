# Each example checks its own results, and so is a test too.

add_executable(example_table table.c)
add_test(NAME example_table COMMAND example_table ${CMAKE_CURRENT_BINARY_DIR}/readings.lance)

# It copies the file that example_table writes, to a dataset that must be new.
add_executable(example_dataset dataset.c)
add_test(NAME example_dataset_reset COMMAND ${CMAKE_COMMAND} -E rm -rf readings)
add_test(NAME example_dataset COMMAND example_dataset readings.lance readings "id % 10 = 0")
set_tests_properties(example_table example_dataset_reset PROPERTIES FIXTURES_SETUP readings)
set_tests_properties(example_dataset PROPERTIES FIXTURES_REQUIRED readings)

add_executable(example_host host.cpp)
add_test(NAME example_host COMMAND example_host)

foreach(example example_table example_dataset example_host)
  target_link_libraries(${example} PRIVATE mini::mini Threads::Threads)
  mini_set_flags(${example})
endforeach()

add_subdirectory(sqlite)
