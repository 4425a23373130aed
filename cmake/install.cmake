# `cmake --install` and the .deb. The command finds the agent relative to itself
# (src/host/paths.c), so the prefix can be chosen at install time, or moved later.
install(TARGETS jitscope RUNTIME)
install(FILES ${CMAKE_BINARY_DIR}/jitscope-objdump TYPE BIN)
install(TARGETS jitscope-agent LIBRARY DESTINATION lib/jitscope)
install(FILES packaging/jitscope.bash RENAME jitscope
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)

# The man pages are made from --help, so the two cannot disagree.
install(CODE "set(JITSCOPE \"${CMAKE_BINARY_DIR}/jitscope\")
              set(VERSION ${PROJECT_VERSION})
              set(MANDIR \"${CMAKE_INSTALL_MANDIR}\")")
install(SCRIPT cmake/man.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The jitscope authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profile .NET code and experiment with the JIT's decisions")
set(CPACK_PACKAGE_DESCRIPTION
    "jitscope shows what the .NET JIT did with a program's hot code, and finds by
experiment what it should have done. It works on the stock runtime, without
root and without changes to the program.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "linux-perf | linux-tools-generic, binutils, slurm-client")
include(CPack)
