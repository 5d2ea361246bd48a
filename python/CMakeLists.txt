# Builds the package in build/python, from where it can be imported as it is.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind: run `${Python_EXECUTABLE} -m pip "
                      "install nanobind`, or configure with -DND_BUILD_PYTHON=OFF")
endif()

set(wheel_tools ndcompile ndopt ndrun)
if(NOT ND_REUSES_BUILD)
  # The files that see MLIR stand apart from those that see Python, so that they
  # share the compiler's flags and its precompiled header.
  add_library(NDPythonBuilder STATIC native/Blocks.cpp native/Builder.cpp native/Compilation.cpp
    native/Draft.cpp native/KernelCalls.cpp native/LoadedFunction.cpp native/SizeSources.cpp)
  target_link_libraries(NDPythonBuilder PUBLIC NDCompiler NDRuntime ${CMAKE_DL_LIBS})
  target_compile_definitions(NDPythonBuilder PUBLIC ND_VERSION="${PROJECT_VERSION}")
  target_precompile_headers(NDPythonBuilder REUSE_FROM NDPrecompiled)
  set_target_properties(NDPythonBuilder PROPERTIES EXPORT_NAME PythonBuilder)
  add_library(ND::PythonBuilder ALIAS NDPythonBuilder)
  add_subdirectory(wheel ${PROJECT_BINARY_DIR}/wheel EXCLUDE_FROM_ALL)
endif()

# STABLE_ABI takes effect only in a wheel for Python 3.12 or later.
nanobind_add_module(NDPython STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  native/Arrays.cpp
  native/Call.cpp
  native/Compiler.cpp
  native/Cuda.cpp
  native/Deferral/Batch.cpp
  native/Deferral/Cuts.cpp
  native/Deferral/Deferrable.cpp
  native/Deferral/Deferral.cpp
  native/Deferral/Record.cpp
  native/Deferral/Route.cpp
  native/Devices.cpp
  native/Dispatcher.cpp
  native/Extension.cpp
  native/Launches.cpp
  native/OpenCL.cpp
  native/Profiles.cpp
  native/Program.cpp
  native/Scalars.cpp)
target_link_libraries(NDPython PRIVATE ND::PythonBuilder)
target_include_directories(NDPython PRIVATE native)
# Drivers and other packages load their own LLVM into the same process.
target_link_options(NDPython PRIVATE LINKER:--exclude-libs,ALL)
set(package ${PROJECT_BINARY_DIR}/python/ndopt)
set_target_properties(NDPython PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

set(folder ${CMAKE_CURRENT_SOURCE_DIR}/ndopt)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ndopt/*.py ndopt/*.pyi ndopt/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH parent)
  file(MAKE_DIRECTORY ${package}/${parent})
  file(CREATE_LINK ${folder}/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  target_sources(NDPython PRIVATE wheel/OlderGlibc.c)
  add_dependencies(NDPython ND::ndopt-tools)
  install(TARGETS NDPython DESTINATION ndopt COMPONENT Wheel)
  set(programs $<TARGET_FILE:ND::ndopt-tools>)
  foreach(tool IN LISTS wheel_tools)
    configure_file(wheel/launcher.sh.in scripts/${tool} @ONLY)
    list(APPEND programs ${CMAKE_CURRENT_BINARY_DIR}/scripts/${tool})
  endforeach()
  install(PROGRAMS ${programs} DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT Wheel)
endif()
