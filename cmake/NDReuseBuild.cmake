# For `pip install`: where the scripts have made a release build, this brings the
# wheel's parts up to date there and imports them, so only the bindings are left.

set(folder build)
if(DEFINED ENV{ND_BUILD_DIR})
  set(folder $ENV{ND_BUILD_DIR})
endif()
file(REAL_PATH ${folder} folder)
if(DEFINED ENV{CXX} OR NOT EXISTS ${folder}/build.ninja)
  return()
endif()

load_cache(${folder} READ_WITH_PREFIX its_
           CMAKE_BUILD_TYPE CMAKE_HOME_DIRECTORY MLIR_DIR ND_BUILD_PYTHON)
# A copy of a checkout holds a build of the original's sources.
file(REAL_PATH ${its_CMAKE_HOME_DIRECTORY} its_sources)
file(REAL_PATH ${PROJECT_SOURCE_DIR} sources)
if(NOT (its_sources STREQUAL sources AND its_CMAKE_BUILD_TYPE STREQUAL "Release"
        AND its_ND_BUILD_PYTHON))
  return()
endif()

message(STATUS "Reusing ${folder}")
# pip's PYTHONPATH would hide that build's own packages from it.
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH
          ${CMAKE_COMMAND} --build ${folder} --target NDPythonBuilder ndopt-tools
  COMMAND_ERROR_IS_FATAL ANY)
set(MLIR_DIR ${its_MLIR_DIR})
find_package(Threads REQUIRED)
include(${folder}/NDWheelParts.cmake)
set(ND_REUSES_BUILD ON)
