find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

set(schema ${PROJECT_SOURCE_DIR}/include/nd/Format/Module.fbs)
set(generated ${PROJECT_BINARY_DIR}/include/nd/Format)
add_custom_command(
  OUTPUT ${generated}/Module_generated.h
  COMMAND ${FLATC} --cpp --gen-object-api --scoped-enums -o ${generated} ${schema}
  DEPENDS ${schema}
  COMMENT "Generating Module_generated.h")
add_custom_target(NDSchema DEPENDS ${generated}/Module_generated.h)

nd_add_library(Format
  DiskCache.cpp
  Fallbacks.cpp
  File.cpp
  Module.cpp
  Npy.cpp
  Spirv.cpp
  Validate.cpp
  LINK NDSupport)
add_dependencies(NDFormat NDSchema)
target_include_directories(NDFormat SYSTEM
  PUBLIC $<BUILD_INTERFACE:${FLATBUFFERS_INCLUDE_DIR}>
  PRIVATE ${XXHASH_INCLUDE_DIR})
