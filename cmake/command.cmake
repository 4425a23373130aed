# The jitscope command: a thin main over the library that the tests link too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET glib-2.0 sqlite3 jansson libdw libelf zlib ncursesw)
find_library(ZYDIS Zydis REQUIRED)
find_library(PFM pfm REQUIRED)

set(generated ${CMAKE_BINARY_DIR}/generated)

# Writes MACRO(NAME) for each NAME.c that matches.
function(jitscope_list output macro pattern)
  file(GLOB found CONFIGURE_DEPENDS ${pattern})
  list(TRANSFORM found REPLACE "^.*/(.*)\\.c$" "${macro}(\\1)\n")
  list(SORT found)
  list(JOIN found "" content)
  file(CONFIGURE OUTPUT ${generated}/${output} CONTENT "${content}")
endfunction()
jitscope_list(commands.inc COMMAND src/cli/commands/*.c)
jitscope_list(kinds.inc KIND src/explain/kinds/*/*.c)

# Each file under web/ and data/ is compiled in; see src/host/embedded.h.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS web/* data/*)
list(FILTER embedded EXCLUDE REGEX "/\\.[^/]*$|\\.d\\.ts$|/tsconfig\\.json$")
set(embedded_list "")
foreach(file IN LISTS embedded)
  file(RELATIVE_PATH name ${CMAKE_SOURCE_DIR} ${file})
  string(MAKE_C_IDENTIFIER "embedded_${name}" symbol)
  string(APPEND embedded_list "EMBED(${symbol}, \"${name}\", \"${file}\")\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/embedded.inc CONTENT "${embedded_list}")
set_source_files_properties(src/host/embedded.c PROPERTIES OBJECT_DEPENDS "${embedded}")

file(RELATIVE_PATH support_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/lib/jitscope)
set_source_files_properties(src/host/paths.c PROPERTIES
                            COMPILE_DEFINITIONS SUPPORT_FROM_BIN="${support_from_bin}")

jitscope_sources(sources src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(core STATIC ${sources})
target_include_directories(core PUBLIC src ${generated})
# libstdc++ is there for __cxa_demangle alone.
target_link_libraries(core PUBLIC PkgConfig::LIBS ${ZYDIS} ${PFM} -l:libstdc++.so.6 m pthread ${CMAKE_DL_LIBS})

add_executable(jitscope src/cli/main.c)
# With the whole archive, two functions of one name are an error and not a silent choice.
target_link_libraries(jitscope PRIVATE -Wl,--whole-archive core -Wl,--no-whole-archive)
# Under this name it is `jitscope objdump`, for perf's --objdump option.
add_custom_command(TARGET jitscope POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink jitscope jitscope-objdump)
