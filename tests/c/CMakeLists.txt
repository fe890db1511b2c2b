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
  set_tests_properties(${test} PROPERTIES TIMEOUT 600)
endforeach()

# ThreadSanitizer builds and runs only these.
list(FILTER tests INCLUDE REGEX thread)
add_custom_target(mini_thread_tests DEPENDS ${tests})
