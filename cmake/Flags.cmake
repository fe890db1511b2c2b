# Compiler flags. All are set target by target, so that none reaches a parent project.

include(CheckCCompilerFlag)

# GCC 15 stopped zeroing a whole union for `{0}`, which code from protoc-c relies on.
check_c_compiler_flag(-fzero-init-padding-bits=unions MINI_HAVE_ZERO_INIT_UNIONS)

# Flags that the linker needs as well as the compiler.
set(mini_instrumentation "")
if(MINI_SANITIZE)
  list(APPEND mini_instrumentation -fsanitize=${MINI_SANITIZE} -fno-sanitize-recover=all
       -fno-omit-frame-pointer)
endif()
if(MINI_COVERAGE)
  list(APPEND mini_instrumentation --coverage -fprofile-update=atomic)
endif()
if(MINI_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "MINI_FUZZ needs clang: configure a new folder with CC=clang")
  endif()
  list(APPEND mini_instrumentation -fsanitize=fuzzer-no-link)
endif()

function(mini_set_flags target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -Wvla $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
    $<$<BOOL:${MINI_WERROR}>:-Werror>
    $<$<BOOL:${MINI_HAVE_ZERO_INIT_UNIONS}>:-fzero-init-padding-bits=unions>
    ${mini_instrumentation})
  target_link_options(${target} PRIVATE ${mini_instrumentation})
endfunction()
