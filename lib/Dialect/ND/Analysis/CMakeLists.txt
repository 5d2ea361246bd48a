nd_add_library(Analysis
  IndexMap.cpp
  IntegerAnalysis.cpp
  Polynomials.cpp
  Seams.cpp
  ShapeAnalysis.cpp
  ShapeIntegers.cpp
  StridedArray.cpp
  Symbols.cpp
  USES_MLIR
  LINK NDDialect MLIRFuncDialect)
target_include_directories(NDAnalysis PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
