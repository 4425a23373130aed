# The agent runs inside the user's process, so it links libc alone and exports only its entry point.
jitscope_sources(agent_sources agent/*.c)
jitscope_sources(wire_sources src/wire/*.c)
if(agent_sources)
  add_library(jitscope-agent MODULE ${agent_sources} ${wire_sources})
  target_include_directories(jitscope-agent PRIVATE agent src)
  target_compile_options(jitscope-agent PRIVATE -fvisibility=hidden -fasynchronous-unwind-tables)
  target_link_options(jitscope-agent PRIVATE -Wl,-z,defs -Wl,-z,nodelete)
  # Parts of libc that were files of their own before glibc 2.34.
  target_link_libraries(jitscope-agent PRIVATE pthread rt ${CMAKE_DL_LIBS})
endif()

# For tests/e2e/test_sanitizers.py. Old symbol versions would lead past the sanitizers' own.
if(JITSCOPE_DEVELOP)
  list(FILTER agent_sources EXCLUDE REGEX "/glibc_[^/]*$")
  add_library(sanitized-agent MODULE EXCLUDE_FROM_ALL ${agent_sources} ${wire_sources})
  set_target_properties(sanitized-agent PROPERTIES OUTPUT_NAME jitscope-agent
                                                   LIBRARY_OUTPUT_DIRECTORY sanitized)
  target_include_directories(sanitized-agent PRIVATE agent src)
  target_compile_options(sanitized-agent PRIVATE -O1 -fvisibility=hidden -fno-omit-frame-pointer
                                                 -fsanitize=address,undefined)
  target_link_options(sanitized-agent PRIVATE -Wl,-z,nodelete -fsanitize=address,undefined)
endif()
