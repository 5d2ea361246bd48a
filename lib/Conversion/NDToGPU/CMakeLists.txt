nd_add_library(ToGPU
  ChainKernels.cpp
  ConvertPass.cpp
  Launcher.cpp
  LaunchValues.cpp
  SchedulePass.cpp
  SplitRows.cpp
  WideHalves.cpp
  USES_MLIR
  LINK NDCodegen MLIRPass MLIRTransforms)
