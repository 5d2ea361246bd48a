nd_add_tool(ndopt ndopt/ndopt.cpp LINK NDCompiler NDFormat MLIROptLib MLIRTransforms)
nd_add_tool(ndlsp ndlsp/ndlsp.cpp LINK NDCompiler MLIRLspServerLib LLVMSupportLSP)
nd_add_tool(ndcompile ndcompile/Describe.cpp ndcompile/ndcompile.cpp LINK NDCompiler)
target_include_directories(ndcompile PRIVATE .)

nd_add_tool(ndrun
  ndrun/Benchmark.cpp
  ndrun/ndrun.cpp
  ndrun/Options.cpp
  ndrun/Text.cpp
  LINK NDCompiler NDRuntime MLIRParser)
target_include_directories(ndrun PRIVATE .)
target_compile_definitions(ndrun PRIVATE ND_VERSION="${PROJECT_VERSION}")
