nd_add_tool(ndopt ndopt/ndopt.cpp LINK NDCompiler MLIROptLib MLIRTransforms)
nd_add_tool(ndcompile ndcompile/Describe.cpp ndcompile/ndcompile.cpp LINK NDCompiler)
target_include_directories(ndcompile PRIVATE .)
