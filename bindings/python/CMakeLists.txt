# The extension module. One build serves every Python from 3.11, the first whose stable ABI has the
# buffer protocol. Python_add_library() learnt of that ABI only in CMake 3.26, so it is done by hand.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# Free-threaded Python has no stable ABI, so a module for it serves that one version.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c [[
from sysconfig import get_config_var as get
print(get("EXT_SUFFIX") if get("Py_GIL_DISABLED") else ".abi3.so", end="")]]
  OUTPUT_VARIABLE mini_python_suffix COMMAND_ERROR_IS_FATAL ANY)

file(GLOB mini_python_sources CONFIGURE_DEPENDS native/*.c)
add_library(mini_python MODULE ${mini_python_sources})
set_target_properties(mini_python PROPERTIES OUTPUT_NAME _native PREFIX ""
                      SUFFIX ${mini_python_suffix} C_VISIBILITY_PRESET hidden)
if(mini_python_suffix STREQUAL ".abi3.so")
  target_compile_definitions(mini_python PRIVATE Py_LIMITED_API=0x030b0000)
endif()
# A function outside that ABI is not declared, which must stop the build.
target_compile_options(mini_python PRIVATE -Werror=implicit-function-declaration)
target_link_libraries(mini_python PRIVATE mini::static Python::Module)
mini_set_flags(mini_python)

# Another copy of libmini in the process must not meet ours.
if(APPLE)
  target_link_options(mini_python PRIVATE "LINKER:-exported_symbol,_PyInit__native")
else()
  target_link_options(mini_python PRIVATE "LINKER:--exclude-libs,ALL")
endif()

install(TARGETS mini_python LIBRARY DESTINATION libmini)
