# Collects the files that match the patterns and suit this CPU: NAME_x86_64.c is built on x86-64
# alone, and NAME_generic.c everywhere else.
function(jitscope_sources result)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    list(FILTER found EXCLUDE REGEX "_generic\\.[cS]$")
  else()
    list(FILTER found EXCLUDE REGEX "_x86_64\\.[cS]$")
  endif()
  set(${result} ${found} PARENT_SCOPE)
endfunction()
