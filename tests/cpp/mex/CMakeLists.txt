# Builds examples/mex, and runs it in Octave on the emulator. For a GPU it is only built.
find_program(MKOCTFILE mkoctfile)
find_program(OCTAVE octave-cli)
if(NOT MKOCTFILE OR NOT OCTAVE)
  message(WARNING "The MEX example is skipped: Octave is not on the PATH")
  return()
endif()

if(GPRINT_TEST_GPU)
  set(EMULATE OFF)
else()
  set(EMULATE ON)
endif()
add_subdirectory(../../../examples/mex example)
if(NOT GPRINT_TEST_GPU)
  add_test(NAME mex COMMAND ${OCTAVE} --norc ${CMAKE_CURRENT_SOURCE_DIR}/check.m
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/example)
endif()
