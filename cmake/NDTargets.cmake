# How the project's libraries, tools and generated files are declared.

add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections -fvisibility-inlines-hidden)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Lets ccache reuse objects built against a precompiled header.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

add_library(NDHeaders INTERFACE)
target_include_directories(NDHeaders INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(NDHeaders SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_compile_features(NDHeaders INTERFACE cxx_std_20)

add_custom_target(NDGeneratedHeaders)
add_library(NDMLIRHeaders INTERFACE)
target_include_directories(NDMLIRHeaders SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")

# Upstream's headers take most of a file's compile time, so they are parsed once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(NDPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(NDPrecompiled PRIVATE NDHeaders NDMLIRHeaders)
target_precompile_headers(NDPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Complex/IR/Complex.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>)

# nd_add_library(<name> <source>... [USES_MLIR] [LINK <library>...]) declares
# the archive ND<name>, also known as ND::<name>.
function(nd_add_library name)
  cmake_parse_arguments(ARG "USES_MLIR" "" "LINK" ${ARGN})
  add_library(ND${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  add_library(ND::${name} ALIAS ND${name})
  set_target_properties(ND${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(ND${name} PUBLIC NDHeaders ${ARG_LINK})
  if(ARG_USES_MLIR)
    target_link_libraries(ND${name} PUBLIC NDMLIRHeaders)
    target_precompile_headers(ND${name} REUSE_FROM NDPrecompiled)
    add_dependencies(ND${name} NDGeneratedHeaders)
    set_property(GLOBAL APPEND PROPERTY ND_COMPILER_LIBRARIES ND${name})
  else()
    set_property(GLOBAL APPEND PROPERTY ND_RUNTIME_LIBRARIES ND${name})
  endif()
endfunction()

# nd_add_tool(<name> <source>... LINK <library>...)
function(nd_add_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  set_property(GLOBAL APPEND PROPERTY ND_TOOLS ${name})
endfunction()

# nd_tablegen(<input.td> <output> <mlir-tblgen flag>...)
function(nd_tablegen input output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mlir_includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${MLIR_TABLEGEN_EXE} ${ARGN} -I${PROJECT_SOURCE_DIR}/include ${mlir_includes}
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} -o ${path} -d ${path}.d --write-if-changed
    DEPENDS ${input}
    DEPFILE ${path}.d
    COMMENT "Generating ${output}")
  file(RELATIVE_PATH target ${PROJECT_BINARY_DIR} ${path})
  string(MAKE_C_IDENTIFIER ${target} target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(NDGeneratedHeaders ${target})
endfunction()
