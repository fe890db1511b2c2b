# Finds zstd, lz4 and protobuf-c. Sets mini_dependency_libraries and mini_dependency_includes.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
set(mini_math_library m)

set(mini_dependency_libraries "")
set(mini_dependency_includes "")

# MINI_<key>_INCLUDE_DIR and MINI_<key>_ARCHIVE (or _LIBRARY) may be set to choose another copy.
function(mini_find_dependency key name header)
  if(MINI_SYSTEM_LIBS)
    set(library MINI_${key}_LIBRARY)
    set(file ${name})
  else()
    set(library MINI_${key}_ARCHIVE)
    set(file lib${name}.a)
  endif()
  find_path(MINI_${key}_INCLUDE_DIR ${header})
  find_library(${library} ${file})
  mark_as_advanced(MINI_${key}_INCLUDE_DIR ${library})
  if(NOT MINI_${key}_INCLUDE_DIR OR NOT ${library})
    message(FATAL_ERROR
      "libmini needs ${header} and ${file} (on Debian and Ubuntu, from lib${name}-dev). "
      "Where only shared libraries are packaged, configure with -DMINI_SYSTEM_LIBS=ON.")
  endif()
  set(mini_dependency_libraries ${mini_dependency_libraries} ${${library}} PARENT_SCOPE)
  set(mini_dependency_includes ${mini_dependency_includes} ${MINI_${key}_INCLUDE_DIR} PARENT_SCOPE)
endfunction()

mini_find_dependency(ZSTD zstd zstd.h)
mini_find_dependency(LZ4 lz4 lz4.h)
mini_find_dependency(PROTOBUF_C protobuf-c protobuf-c/protobuf-c.h)
