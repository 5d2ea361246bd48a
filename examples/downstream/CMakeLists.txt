cmake_minimum_required(VERSION 3.25)
project(Downstream LANGUAGES C CXX)

find_package(ND 0.1 CONFIG REQUIRED COMPONENTS Compiler Runtime)

list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include_directories(SYSTEM ${ND_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})

set(LLVM_TARGET_DEFINITIONS Wave.td)
mlir_tablegen(WaveDialect.h.inc -gen-dialect-decls -dialect=wave)
mlir_tablegen(WaveDialect.cpp.inc -gen-dialect-defs -dialect=wave)
mlir_tablegen(WaveOps.h.inc -gen-op-decls)
mlir_tablegen(WaveOps.cpp.inc -gen-op-defs)

add_executable(wavec wavec.cpp ${TABLEGEN_OUTPUT})
target_link_libraries(wavec PRIVATE ND::Compiler ND::Runtime)
