# The extension module. One build serves every Python from 3.11, the first whose stable ABI has the
# buffer protocol. Python_add_library() learnt of that ABI only in CMake 3.26, so it is done by hand.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB mini_python_sources CONFIGURE_DEPENDS native/*.c)
add_library(mini_python MODULE ${mini_python_sources})
set_target_properties(mini_python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX ".abi3.so"
                                             C_VISIBILITY_PRESET hidden)
target_compile_definitions(mini_python PRIVATE Py_LIMITED_API=0x030b0000)
target_link_libraries(mini_python PRIVATE mini::static Python::Module)
mini_set_flags(mini_python)

# Another copy of libmini in the process must not meet ours.
if(APPLE)
  target_link_options(mini_python PRIVATE "LINKER:-exported_symbol,_PyInit__native")
else()
  target_link_options(mini_python PRIVATE "LINKER:--exclude-libs,ALL")
endif()

install(TARGETS mini_python LIBRARY DESTINATION libmini)
