find_library(SPIRV_TOOLS_LIBRARY NAMES libSPIRV-Tools.a SPIRV-Tools REQUIRED)
find_path(SPIRV_TOOLS_INCLUDE_DIR spirv-tools/libspirv.hpp REQUIRED)

nd_add_library(Target
  CompiledCalls.cpp
  ExportKernel.cpp
  ExportPlans.cpp
  PlanWriter.cpp
  Validate.cpp
  USES_MLIR
  LINK NDDialect NDFormat MLIRFuncDialect MLIRGPUDialect MLIRSCFDialect MLIRSPIRVSerialization
       ${SPIRV_TOOLS_LIBRARY})
target_include_directories(NDTarget SYSTEM PRIVATE ${SPIRV_TOOLS_INCLUDE_DIR})
