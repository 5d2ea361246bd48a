nd_add_tool(ndopt ndopt/ndopt.cpp LINK NDCompiler MLIROptLib MLIRTransforms)
nd_add_tool(ndcompile ndcompile/Describe.cpp ndcompile/ndcompile.cpp LINK NDCompiler)
target_include_directories(ndcompile PRIVATE .)

find_package(SPIRV-Tools REQUIRED CONFIG)
nd_add_tool(ndrun
  ndrun/Benchmark.cpp
  ndrun/ndrun.cpp
  ndrun/Options.cpp
  ndrun/Text.cpp
  LINK NDCompiler NDRuntime MLIRParser SPIRV-Tools-static)
target_compile_definitions(ndrun PRIVATE ND_VERSION="${PROJECT_VERSION}")
