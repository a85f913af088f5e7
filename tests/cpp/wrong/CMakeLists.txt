# Wrong formats and types are compile errors that a person can read.
if(GPRINT_TEST_GPU)
  set(target gprint::gprint)
  set(command ${CMAKE_CUDA_COMPILER} --ptx -o ${CMAKE_CURRENT_BINARY_DIR}/calls.ptx)
else()
  set(target gprint::emulator)
  set(command ${CMAKE_CXX_COMPILER} -fsyntax-only -DGPRINT_EMULATOR -x c++)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    list(APPEND command -ferror-limit=0)
  endif()
endif()
list(APPEND command -std=c++17
     "-I$<JOIN:$<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")

add_test(NAME wrong_calls
         COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/calls.cu
                 -DCOMPILER=${CMAKE_CXX_COMPILER_ID} -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
