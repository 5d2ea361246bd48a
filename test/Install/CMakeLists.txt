# The tests build the examples against an installed tree. This target is never
# built: it gives clang-tidy and editors their compile commands.

set(examples ../../examples)
nd_tablegen(${examples}/downstream/Wave.td WaveDialect.h.inc -gen-dialect-decls -dialect=wave)
nd_tablegen(${examples}/downstream/Wave.td WaveDialect.cpp.inc -gen-dialect-defs -dialect=wave)
nd_tablegen(${examples}/downstream/Wave.td WaveOps.h.inc -gen-op-decls)
nd_tablegen(${examples}/downstream/Wave.td WaveOps.cpp.inc -gen-op-defs)

add_library(NDExamples OBJECT EXCLUDE_FROM_ALL
  ${examples}/downstream/wavec.cpp ${examples}/embed/embed.c ${examples}/embed/embed_vulkan.c)
target_include_directories(NDExamples SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${VULKAN_INCLUDE_DIR})
if(OpenCL_FOUND)
  target_sources(NDExamples PRIVATE ${examples}/embed/embed_opencl.c)
endif()
target_link_libraries(NDExamples PRIVATE NDCompiler)
