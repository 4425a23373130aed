# Run at install time: one man page for jitscope, and one for each command that it lists.
get_filename_component(pages "${JITSCOPE}" DIRECTORY)
string(APPEND pages "/man")
file(REMOVE_RECURSE "${pages}")
file(MAKE_DIRECTORY "${pages}")

function(write_page name summary help_option see_also)
  file(WRITE "${pages}/extra" "[NAME]\n${name} \\- ${summary}\n[SEE ALSO]\n${see_also}\n")
  execute_process(
    COMMAND "${HELP2MAN}" --no-info --locale=C.UTF-8 "--version-string=${name} ${VERSION}"
            "--source=jitscope ${VERSION}" "--help-option=${help_option}"
            "--include=${pages}/extra" "--output=${pages}/${name}.1" "${JITSCOPE}"
    COMMAND_ERROR_IS_FATAL ANY)
  # help2man titles every page after the executable.
  file(READ "${pages}/${name}.1" page)
  string(TOUPPER "${name}" title)
  string(REGEX REPLACE "\n\\.TH [^ ]+" "\n.TH ${title}" page "${page}")
  file(WRITE "${pages}/${name}.1" "${page}")
  file(INSTALL "${pages}/${name}.1" DESTINATION "${CMAKE_INSTALL_PREFIX}/${MANDIR}/man1")
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()

execute_process(COMMAND "${JITSCOPE}" --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE ";" "," help "${help}")
string(REGEX MATCHALL "\n  [a-z]+  +[A-Z][^\n]*" commands "${help}")
set(references "")
foreach(line IN LISTS commands)
  string(REGEX MATCH "([a-z]+) +(.*)" _ "${line}")
  set(command ${CMAKE_MATCH_1})
  write_page(jitscope-${command} "${CMAKE_MATCH_2}" "${command} --help" ".BR jitscope (1)")
  string(APPEND references ".BR jitscope\\-${command} (1)\n")
endforeach()
write_page(jitscope "Profile .NET code and experiment with the JIT's decisions" --help "${references}")
