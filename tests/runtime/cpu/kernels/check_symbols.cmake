# Fails if OBJECTS, which are compiled for the instruction set SET, export a function that is not SET's own.
# The linker could keep that copy for everyone, and the program would crash on a CPU that lacks SET.

execute_process(COMMAND "${NM}" --defined-only --extern-only ${OBJECTS} OUTPUT_VARIABLE listing
  COMMAND_ERROR_IS_FATAL ANY)

# A mangled name holds each identifier after its length.
string(LENGTH "${SET}" length)
set(own "${length}${SET}")
if(NOT listing MATCHES "${own}")
  message(FATAL_ERROR "These are not the objects of ${SET}: ${OBJECTS}")
endif()

string(REGEX MATCHALL " [TWi] [^\n]+" strays "${listing}")
list(FILTER strays EXCLUDE REGEX "${own}")
if(strays)
  list(JOIN strays "\n" strays)
  message(FATAL_ERROR "Other code may call these, but they are compiled for ${SET}:\n${strays}")
endif()
