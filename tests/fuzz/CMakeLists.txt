# Each fuzz_*.c is a libFuzzer program; scripts/fuzz runs them. They borrow the C tests' tables.

set(support ${PROJECT_SOURCE_DIR}/tests/c/support)
file(GLOB borrowed CONFIGURE_DEPENDS ${support}/table*.c ${support}/doubles.c ${support}/forge.c
  ${support}/watched_store.c)
add_library(mini_fuzz_tables STATIC ${borrowed})
target_include_directories(mini_fuzz_tables PUBLIC ${PROJECT_SOURCE_DIR}/tests/c)
target_link_libraries(mini_fuzz_tables PUBLIC mini_internal)
mini_set_flags(mini_fuzz_tables)
# Paths through the judges are not worth exploring, and tracing them is slow.
target_compile_options(mini_fuzz_tables PRIVATE -fno-sanitize=fuzzer-no-link)

mini_add_programs(FOLDER tests/fuzz PATTERN fuzz_*.c LIBRARIES mini_fuzz_tables TARGETS fuzzers)
foreach(fuzzer IN LISTS fuzzers)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()
