cmake_minimum_required(VERSION 3.20)
project(libmini VERSION 1.0.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
file(GLOB_RECURSE mini_sources CONFIGURE_DEPENDS src/*.c)
add_library(mini STATIC ${mini_sources})
target_include_directories(mini PUBLIC include PRIVATE src)
