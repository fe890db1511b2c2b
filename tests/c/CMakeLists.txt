# Each test_*.c is a cmocka program, and a ctest test of the same name.

find_path(MINI_CMOCKA_INCLUDE_DIR cmocka.h)
find_library(MINI_CMOCKA_LIBRARY cmocka)
if(NOT MINI_CMOCKA_INCLUDE_DIR OR NOT MINI_CMOCKA_LIBRARY)
  message(FATAL_ERROR "MINI_TESTS needs cmocka (on Debian and Ubuntu, from libcmocka-dev)")
endif()
include_directories(SYSTEM ${MINI_CMOCKA_INCLUDE_DIR})

mini_add_programs(FOLDER tests/c PATTERN test_*.c LIBRARIES ${MINI_CMOCKA_LIBRARY} TARGETS tests)
foreach(test IN LISTS tests)
  add_test(NAME ${test} COMMAND ${test})
  # Optimising the tests themselves any further costs more time than it saves.
  target_compile_options(${test} PRIVATE $<$<CONFIG:Release>:-O1>)
  set_tests_properties(${test} PROPERTIES TIMEOUT 600)
endforeach()

# The promise on stack use is for optimised builds without sanitizers.
if(MINI_SANITIZE OR NOT CMAKE_BUILD_TYPE STREQUAL "Release")
  set_tests_properties(test_stack PROPERTIES DISABLED TRUE)
endif()

# The C examples of docs/c.md, joined in their order, are one program that checks its results.
set(page ${PROJECT_SOURCE_DIR}/docs/c.md)
set(program ${CMAKE_CURRENT_BINARY_DIR}/manual.c)
add_custom_command(
  OUTPUT ${program}
  COMMAND sed -e "/^```c$/,/^```$/!s/.*//" -e "s/^```.*//" ${page} > ${program}
  DEPENDS ${page} VERBATIM)
add_executable(test_manual ${program})
target_link_libraries(test_manual PRIVATE mini::static)
mini_set_flags(test_manual)
add_test(NAME test_manual COMMAND test_manual)

# These two count the library's calls of the C library, by way of the linker.
target_link_options(test_host_memory PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=aligned_alloc)
target_link_options(test_host_threads PRIVATE LINKER:--wrap=pthread_create)

# ThreadSanitizer builds and runs only these.
list(FILTER tests INCLUDE REGEX thread)
add_custom_target(mini_thread_tests DEPENDS ${tests})
