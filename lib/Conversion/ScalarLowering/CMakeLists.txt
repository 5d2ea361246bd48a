nd_add_library(ScalarLowering
  Casts.cpp
  ComplexOps.cpp
  Elements.cpp
  EmulateFloats.cpp
  ExpandComplex.cpp
  ExpandMath.cpp
  FloatOps.cpp
  IntegerOps.cpp
  LowerElementwise.cpp
  Maths/ComplexArithmetic.cpp
  Maths/ComplexTranscendental.cpp
  Maths/Division.cpp
  Maths/Emitter.cpp
  Maths/Exponential.cpp
  Maths/Floats.cpp
  Maths/Logarithm.cpp
  Maths/Scalar.cpp
  Maths/SoftFloat.cpp
  Maths/Subroutines.cpp
  Maths/Trigonometric.cpp
  Pipeline.cpp
  USES_MLIR
  LINK NDDialect MLIRArithDialect MLIRComplexDialect MLIRFuncDialect MLIRGPUDialect
       MLIRMathDialect MLIRPass MLIRSCFDialect MLIRVectorDialect)
