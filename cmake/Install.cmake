# Install rules. The CMake package and the pkg-config file both survive moving the prefix.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(mini_installed mini_static mini_shared mini_default)
if(TARGET mini_cli)
  list(APPEND mini_installed mini_cli)
endif()
install(TARGETS ${mini_installed} EXPORT mini INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/mini.h TYPE INCLUDE)
install(FILES LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libmini)

set(mini_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mini)
install(EXPORT mini NAMESPACE mini:: FILE mini-targets.cmake DESTINATION ${mini_package_dir})
write_basic_package_version_file(mini-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/mini-config.cmake ${PROJECT_BINARY_DIR}/mini-config-version.cmake
        DESTINATION ${mini_package_dir})

file(RELATIVE_PATH mini_pc_includedir
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(mini_pc_requires "")
if(MINI_SYSTEM_LIBS)
  set(mini_pc_requires "libzstd liblz4 libprotobuf-c")
endif()
configure_file(cmake/mini.pc.in mini.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mini.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
