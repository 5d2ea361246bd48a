include_directories(.)

nd_add_tool(ndopt ndopt/ndopt.cpp LINK NDCompiler NDFormat MLIROptLib MLIRTransforms)
nd_add_tool(ndlsp ndlsp/ndlsp.cpp LINK NDCompiler MLIRLspServerLib LLVMSupportLSP)
nd_add_tool(ndcompile ndcompile/Describe.cpp ndcompile/Kernels.cpp ndcompile/ndcompile.cpp
  LINK NDCompiler NDRuntime)

nd_add_tool(ndrun
  ndrun/Benchmark.cpp
  ndrun/ndrun.cpp
  ndrun/Options.cpp
  ndrun/Text.cpp
  LINK NDCompiler NDRuntime MLIRParser)
target_compile_definitions(ndrun PRIVATE ND_VERSION="${PROJECT_VERSION}")
