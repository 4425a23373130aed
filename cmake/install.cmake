# `cmake --install` and the .deb. The command finds the agent relative to itself
# (src/host/paths.c), so the prefix can be chosen at install time, or moved later.
set(JITSCOPE_LIBRARY_PATH "" CACHE STRING "Where the installed command looks for bundled libraries")
set_target_properties(jitscope PROPERTIES INSTALL_RPATH "${JITSCOPE_LIBRARY_PATH}")
install(TARGETS jitscope RUNTIME)
install(FILES ${CMAKE_BINARY_DIR}/jitscope-objdump TYPE BIN)
install(TARGETS jitscope-agent LIBRARY DESTINATION lib/jitscope)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)

# Installs what the command prints, given the remaining arguments.
function(jitscope_install_output folder name)
  set(file ${CMAKE_BINARY_DIR}/printed/${name})
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/printed)
  list(JOIN ARGN " " arguments)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:jitscope>\" ${arguments}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder})
endfunction()
jitscope_install_output(${CMAKE_INSTALL_MANDIR}/man1 jitscope.1 manual)
jitscope_install_output(${CMAKE_INSTALL_DATADIR}/bash-completion/completions jitscope completion bash)
jitscope_install_output(${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions _jitscope completion zsh)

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
