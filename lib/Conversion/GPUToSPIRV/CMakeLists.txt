nd_add_library(ToSPIRV
  DeviceOpLowering.cpp
  GPUToSPIRV.cpp
  MatrixLowering.cpp
  OpenCL/OpenCLABI.cpp
  OpenCL/TotalArithmetic.cpp
  Requirements.cpp
  StagedWords.cpp
  Vulkan/VulkanABI.cpp
  USES_MLIR
  LINK NDDialect MLIRArithToSPIRV MLIRGPUToSPIRV MLIRMathToSPIRV MLIRPass MLIRSCFToSPIRV
       MLIRSPIRVConversion MLIRVectorToSPIRV)
target_include_directories(NDToSPIRV PRIVATE ${PROJECT_SOURCE_DIR}/lib)
