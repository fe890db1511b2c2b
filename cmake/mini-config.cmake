# find_package(mini) gives mini::static, mini::shared and mini::mini.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/mini-targets.cmake")
