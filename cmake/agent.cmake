# The agent runs inside the user's process, so it links libc alone and exports only its entry point.
jitscope_sources(agent_sources agent/*.c)
jitscope_sources(wire_sources src/wire/*.c)
if(agent_sources)
  add_library(jitscope-agent MODULE ${agent_sources} ${wire_sources})
  target_include_directories(jitscope-agent PRIVATE agent src)
  target_compile_options(jitscope-agent PRIVATE -fvisibility=hidden -fasynchronous-unwind-tables)
  target_link_options(jitscope-agent PRIVATE -Wl,-z,defs -Wl,-z,nodelete)
endif()
