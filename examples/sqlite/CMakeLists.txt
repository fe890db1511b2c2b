# The SQLite extension, lance.so. tests/python/test_sqlite.py tests it.
find_package(SQLite3 3.38)
if(NOT SQLite3_FOUND)
  message(STATUS "The SQLite example is left out: it needs the headers of SQLite 3.38 or later")
  return()
endif()

add_library(example_sqlite MODULE conditions.c cursor.c table.c values.c)
set_target_properties(example_sqlite PROPERTIES PREFIX "" OUTPUT_NAME lance C_VISIBILITY_PRESET hidden)
target_include_directories(example_sqlite SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(example_sqlite PRIVATE mini::static ${mini_math_library})
mini_set_flags(example_sqlite)
