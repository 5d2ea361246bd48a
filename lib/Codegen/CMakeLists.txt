nd_add_library(Codegen
  Access/Arrangement.cpp
  Access/Atomics.cpp
  Access/Cursor.cpp
  Access/Grid.cpp
  Access/Run.cpp
  Builder/Accumulator.cpp
  Builder/Concealment.cpp
  Builder/KernelBuilder.cpp
  Builder/Launch.cpp
  Builder/ScalarBody.cpp
  Builder/Signature.cpp
  Schedules/Box/Box.cpp
  Schedules/Box/BoxImage.cpp
  Schedules/Options.cpp
  Schedules/Reduce/Reduce.cpp
  Schedules/Reduce/Scan.cpp
  Schedules/Reduce/Team.cpp
  Schedules/Reduce/TeamExchange.cpp
  Schedules/Schedule.cpp
  Schedules/Stream/Stream.cpp
  Schedules/Tile/Tile.cpp
  Schedules/Tile/TileShape.cpp
  Schedules/Window/Window.cpp
  Schedules/Window/WindowParts.cpp
  USES_MLIR
  LINK NDDialect MLIRFuncDialect MLIRGPUDialect MLIRMathDialect MLIRSCFDialect MLIRVectorDialect)
target_include_directories(NDCodegen PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
