# gprint's CMake package. It finds its files from its own place, so the prefix can be moved.
#
#   gprint::gprint     for kernels that nvcc compiles
#   gprint::emulator   for kernels that the host's compiler builds for the emulator; needs no CUDA
#
# gprint_emulate(TARGET) builds a target's unedited .cu files for the emulator.
#
# All link libgprint.so, or libgprint.a if GPRINT_STATIC is set before find_package.
if(CMAKE_VERSION VERSION_LESS 3.18)
  set(gprint_FOUND FALSE)
  set(gprint_NOT_FOUND_MESSAGE "gprint needs CMake 3.18 or later")
  return()
elseif(TARGET gprint::gprint)
  return()
endif()

get_filename_component(_gprint_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

get_property(_gprint_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
foreach(_gprint_target gprint::gprint gprint::emulator)
  if(GPRINT_STATIC)
    add_library(${_gprint_target} STATIC IMPORTED)
    set_target_properties(${_gprint_target} PROPERTIES
      IMPORTED_LOCATION "${_gprint_prefix}/lib/libgprint.a"
      INTERFACE_LINK_LIBRARIES "pthread;dl;m;rt;util")
  else()
    add_library(${_gprint_target} SHARED IMPORTED)
    set_target_properties(${_gprint_target} PROPERTIES
      IMPORTED_LOCATION "${_gprint_prefix}/lib/libgprint.so.0"
      IMPORTED_SONAME libgprint.so.0)
  endif()
  set_target_properties(${_gprint_target} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_gprint_prefix}/include")
  # CMake refuses a feature of a language that the project has not enabled.
  foreach(_gprint_language CXX CUDA)
    if(_gprint_language IN_LIST _gprint_languages)
      string(TOLOWER "${_gprint_language}_std_17" _gprint_feature)
      target_compile_features(${_gprint_target} INTERFACE ${_gprint_feature})
    endif()
  endforeach()
endforeach()

# These let gprint see the launches and waits of files that don't include it. The wrappers call
# libgprint, so that follows them once more.
get_target_property(_gprint_library gprint::gprint IMPORTED_LOCATION)
set_property(TARGET gprint::gprint APPEND PROPERTY
  INTERFACE_LINK_LIBRARIES "${_gprint_prefix}/lib/libgprint_calls.a" "${_gprint_library}")
set_target_properties(gprint::gprint PROPERTIES INTERFACE_LINK_OPTIONS "$<HOST_LINK:@WRAPS@>")


set_target_properties(gprint::emulator PROPERTIES
  INTERFACE_COMPILE_DEFINITIONS GPRINT_EMULATOR
  INTERFACE_INCLUDE_DIRECTORIES
    "${_gprint_prefix}/include/gprint/emulator;${_gprint_prefix}/include"
  # nvcc includes this header in every file, too. Kernels often read memory as another type, and
  # have `#pragma unroll`.
  INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include cuda_runtime.h -fno-strict-aliasing -Wno-unknown-pragmas>"
  # __shared__ variables are aligned to more than a page.
  INTERFACE_LINK_OPTIONS "LINKER:-z,max-page-size=65536")

# gprint_emulate(TARGET [NO_CHECK] [ARCH 80]), called in the folder of the target, once it has its sources.
function(gprint_emulate target)
  cmake_parse_arguments(PARSE_ARGV 1 wants NO_CHECK ARCH "")
  if(wants_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gprint_emulate takes a target, NO_CHECK and ARCH, not ${wants_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  set_target_properties(${target} PROPERTIES
    CXX_COMPILER_LAUNCHER "${prefix}/bin/gprint-emucc;--launcher" CXX_SCAN_FOR_MODULES OFF)
  # gprint-emucc takes these for options of its own.
  target_compile_definitions(${target} PRIVATE "GPRINT_DETAIL_ARCH=${wants_ARCH}"
    $<$<CONFIG:Debug>:GPRINT_DETAIL_DEBUG_BUILD> $<$<BOOL:${wants_NO_CHECK}>:GPRINT_DETAIL_UNCHECKED_BUILD>)
  # As properties, these suit a target whose own target_link_libraries has keywords, or has none.
  set(libraries gprint::emulator)
  if(NOT wants_NO_CHECK)
    list(APPEND libraries "${prefix}/lib/libgprint_hooks.a"
      -Wl,-u,gprint_detail_watch,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm,--wrap=_Znam)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
endfunction()

unset(_gprint_prefix)
unset(_gprint_languages)
unset(_gprint_feature)
unset(_gprint_library)
