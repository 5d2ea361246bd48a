nd_add_tool(ndopt ndopt/ndopt.cpp LINK NDCompiler MLIROptLib MLIRTransforms)
