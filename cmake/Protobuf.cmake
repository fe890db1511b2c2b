# The C code for proto/*.proto. Sets mini_generated_dir and mini_generated_files.
# A source drop brings that code in generated/, and then needs no protoc.

file(GLOB mini_protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/*.proto)

if(EXISTS ${PROJECT_SOURCE_DIR}/generated)
  set(mini_generated_dir ${PROJECT_SOURCE_DIR}/generated)
  file(GLOB mini_generated_files ${mini_generated_dir}/*.pb-c.[ch])
  add_custom_target(mini_generated)
  return()
endif()

set(mini_generated_dir ${PROJECT_BINARY_DIR}/generated)
set(mini_generated_files "")
file(MAKE_DIRECTORY ${mini_generated_dir})

find_program(MINI_PROTOC NAMES protoc-c protoc)
mark_as_advanced(MINI_PROTOC)
if(NOT MINI_PROTOC)
  message(FATAL_ERROR
    "libmini needs protoc-c (on Debian and Ubuntu, from protobuf-c-compiler). "
    "A source drop, made by scripts/source-drop, builds without it.")
endif()

foreach(proto IN LISTS mini_protos)
  get_filename_component(name ${proto} NAME_WE)
  set(outputs ${mini_generated_dir}/${name}.pb-c.c ${mini_generated_dir}/${name}.pb-c.h)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND ${MINI_PROTOC} --proto_path=${PROJECT_SOURCE_DIR}/proto --c_out=${mini_generated_dir}
            ${proto}
    DEPENDS ${mini_protos}
    VERBATIM)
  list(APPEND mini_generated_files ${outputs})
endforeach()
add_custom_target(mini_generated DEPENDS ${mini_generated_files})
