# Builds square_over_sum.mex for Octave:
# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where gprint is installed> [-DEMULATE=ON]
cmake_minimum_required(VERSION 3.24)
project(mex LANGUAGES C CXX)

option(EMULATE "Run the kernel on the CPU, with no CUDA" OFF)
if(NOT EMULATE)
  set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()
find_package(gprint REQUIRED)
find_program(MKOCTFILE mkoctfile REQUIRED)
execute_process(COMMAND ${MKOCTFILE} -p OCTINCLUDEDIR
  OUTPUT_VARIABLE octave_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_library(square_over_sum OBJECT square_over_sum.cu)
set_target_properties(square_over_sum PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(square_over_sum SYSTEM PRIVATE ${octave_headers})
if(EMULATE)
  set_source_files_properties(square_over_sum.cu PROPERTIES LANGUAGE CXX)
  target_link_libraries(square_over_sum PRIVATE gprint::emulator)
else()
  target_link_libraries(square_over_sum PRIVATE gprint::gprint)
  set(runtime -L$<TARGET_FILE_DIR:CUDA::cudart_static> -lcudart_static -lrt)
endif()

# Octave loads only what its own tool has linked.
set(folder $<TARGET_FILE_DIR:gprint::gprint>)
add_custom_command(OUTPUT square_over_sum.mex
  DEPENDS square_over_sum $<TARGET_OBJECTS:square_over_sum>
  COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER}
    CXXLD=${CMAKE_CXX_COMPILER} ${MKOCTFILE} --mex -o square_over_sum.mex
    $<TARGET_OBJECTS:square_over_sum> -L${folder} -lgprint -Wl,-rpath,${folder} ${runtime}
  VERBATIM)
add_custom_target(mex ALL DEPENDS square_over_sum.mex)
