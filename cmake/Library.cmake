# The library, compiled once and offered in three forms:
#   mini::static, mini::shared   only the functions of mini.h are global
#   mini_internal                every function can be linked, for tests and benchmarks

file(GLOB_RECURSE mini_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c)

# Lets a target see, and be compiled like, the library's own sources.
function(mini_see_internals target scope)
  target_include_directories(${target} ${scope}
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${target} SYSTEM ${scope}
    ${mini_generated_dir} ${mini_dependency_includes})
endfunction()

add_library(mini_objects OBJECT ${mini_sources} ${mini_generated_files})
add_dependencies(mini_objects mini_generated)
mini_see_internals(mini_objects PRIVATE)
mini_set_flags(mini_objects)
set_source_files_properties(${mini_generated_files} PROPERTIES COMPILE_OPTIONS -w)
# Without optimisation GCC's gathers are macros, which trip this warning by themselves.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/kernels/avx512.c PROPERTIES
  COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-Wno-sign-conversion>)
# The bundling step below needs machine code, whatever a parent project or a packager asks for.
target_compile_options(mini_objects PRIVATE -fno-lto -fno-semantic-interposition)
# With a section for each function, a host's --gc-sections drops what it does not call.
target_compile_options(mini_objects PRIVATE -ffunction-sections -fdata-sections)
target_compile_definitions(mini_objects PRIVATE $<$<BOOL:${MINI_SYSTEM_LIBS}>:MINI_SYSTEM_LIBS>)
set_target_properties(mini_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
  INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)

# Writes the names of the functions that mini.h declares to `file`, one a line.
function(mini_write_public_symbols file)
  set(header ${PROJECT_SOURCE_DIR}/include/mini.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nMINI_API [^(]+" names "${text}")
  list(TRANSFORM names REPLACE "^.*[ *\n]" "")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${file} CONTENT "${names}\n")
endfunction()

if(MINI_SYSTEM_LIBS)
  set(mini_bundled_libraries "")
  set(mini_linked_libraries ${mini_dependency_libraries})
else()
  set(mini_bundled_libraries ${mini_dependency_libraries})
  set(mini_linked_libraries "")
endif()

if(APPLE)
  if(NOT MINI_SYSTEM_LIBS)
    message(FATAL_ERROR "Bundling needs ELF tools: configure with -DMINI_SYSTEM_LIBS=ON")
  endif()
  set(mini_static_code $<TARGET_OBJECTS:mini_objects>)
  set(mini_shared_code ${mini_static_code})
  add_custom_target(mini_bundle)
else()
  # Hidden visibility does not stop clashes between static archives. So everything is linked into
  # one object, in which all but the public names are then made local. That also lets distributions'
  # archives, which are compiled for executables, be part of a shared object.
  #
  # --unique keeps apart the sections of static functions that share a name, so that using one does
  # not keep the others.
  set(mini_shared_code ${PROJECT_BINARY_DIR}/mini_exported.o)
  set(mini_symbols ${PROJECT_BINARY_DIR}/public_symbols.txt)
  set(mini_hiding_source ${PROJECT_BINARY_DIR}/hide_symbols.c)
  mini_write_public_symbols(${mini_symbols})
  add_custom_command(
    OUTPUT ${mini_shared_code} ${mini_hiding_source}
    COMMAND ${CMAKE_LINKER} -r --unique -o ${mini_shared_code} $<TARGET_OBJECTS:mini_objects>
            ${mini_bundled_libraries}
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbols=${mini_symbols} ${mini_shared_code}
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJECT=${mini_shared_code}
            -DSOURCE=${mini_hiding_source} -P ${CMAKE_CURRENT_LIST_DIR}/HideSymbols.cmake
    DEPENDS $<TARGET_OBJECTS:mini_objects> ${mini_bundled_libraries} ${mini_symbols}
    COMMENT "Bundling libmini into one object"
    COMMAND_EXPAND_LISTS VERBATIM)

  # In the archive's copy the public names are hidden. Otherwise a plugin that links it would export
  # them, and its calls could reach another plugin's version.
  set(mini_static_code ${PROJECT_BINARY_DIR}/mini_bundle.o)
  add_library(mini_hiding OBJECT ${mini_hiding_source})
  add_dependencies(mini_hiding mini_objects)
  target_compile_options(mini_hiding PRIVATE -fno-lto -w)
  set_target_properties(mini_hiding PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  add_custom_command(
    OUTPUT ${mini_static_code}
    COMMAND ${CMAKE_LINKER} -r --unique -o ${mini_static_code} ${mini_shared_code}
            $<TARGET_OBJECTS:mini_hiding>
    DEPENDS ${mini_shared_code} $<TARGET_OBJECTS:mini_hiding>
    COMMENT "Hiding the archive's symbols"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(mini_bundle DEPENDS ${mini_shared_code} ${mini_static_code})
  add_dependencies(mini_bundle mini_hiding)
endif()
add_dependencies(mini_bundle mini_objects)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(mini_${kind} ${type} ${mini_${kind}_code})
  add_library(mini::${kind} ALIAS mini_${kind})
  add_dependencies(mini_${kind} mini_bundle)
  set_target_properties(mini_${kind} PROPERTIES
    OUTPUT_NAME mini EXPORT_NAME ${kind} LINKER_LANGUAGE C INTERPROCEDURAL_OPTIMIZATION OFF)
  target_include_directories(mini_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(mini_${kind} PRIVATE
    ${mini_linked_libraries} Threads::Threads ${mini_math_library})
  target_link_options(mini_${kind} PUBLIC ${mini_instrumentation})
endforeach()
set_target_properties(mini_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(NOT MINI_INSTALL)
  set_target_properties(mini_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_library(mini_default INTERFACE)
add_library(mini::mini ALIAS mini_default)
set_target_properties(mini_default PROPERTIES EXPORT_NAME mini)
if(BUILD_SHARED_LIBS)
  target_link_libraries(mini_default INTERFACE mini_shared)
else()
  target_link_libraries(mini_default INTERFACE mini_static)
endif()

add_library(mini_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:mini_objects>)
mini_see_internals(mini_internal INTERFACE)
target_link_libraries(mini_internal INTERFACE
  ${mini_dependency_libraries} Threads::Threads ${mini_math_library})

# Makes a program, which may reach inside the library, of each file in FOLDER that matches PATTERN.
# They share the code in FOLDER/support and link LIBRARIES. TARGETS receives their names.
function(mini_add_programs)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "FOLDER;PATTERN;TARGETS" "LIBRARIES")
  set(folder ${PROJECT_SOURCE_DIR}/${arg_FOLDER})
  string(MAKE_C_IDENTIFIER mini_${arg_FOLDER} common)
  add_library(${common} INTERFACE)
  target_include_directories(${common} INTERFACE ${folder})
  target_compile_definitions(${common} INTERFACE
    MINI_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/golden")
  target_link_libraries(${common} INTERFACE mini_internal ${arg_LIBRARIES})

  file(GLOB support_sources CONFIGURE_DEPENDS ${folder}/support/*.c)
  if(support_sources)
    add_library(${common}_support STATIC ${support_sources})
    target_link_libraries(${common}_support PUBLIC ${common})
    mini_set_flags(${common}_support)
    set(common ${common}_support)
  endif()

  set(targets "")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/${arg_PATTERN})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${common})
    set_target_properties(${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${arg_FOLDER})
    mini_set_flags(${name})
    list(APPEND targets ${name})
  endforeach()
  set(${arg_TARGETS} ${targets} PARENT_SCOPE)
endfunction()
