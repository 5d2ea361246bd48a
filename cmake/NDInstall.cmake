# `cmake --install`: a relocatable tree, and the package that describes it.

include(CMakePackageConfigHelpers)
set(package lib/cmake/ND)

get_property(runtime GLOBAL PROPERTY ND_RUNTIME_LIBRARIES)
get_property(compiler GLOBAL PROPERTY ND_COMPILER_LIBRARIES)
get_property(tools GLOBAL PROPERTY ND_TOOLS)
if(TARGET NDPlugin)
  list(APPEND tools NDPlugin)
  set_target_properties(NDPlugin PROPERTIES EXPORT_NAME Plugin)
endif()
set_target_properties(NDHeaders PROPERTIES EXPORT_NAME Headers)
set_target_properties(NDMLIRHeaders PROPERTIES EXPORT_NAME MLIRHeaders)

# Two sets, so that a user of the runtime alone needs no MLIR.
set(folders ARCHIVE DESTINATION lib LIBRARY DESTINATION lib RUNTIME DESTINATION bin
            INCLUDES DESTINATION include)
install(TARGETS NDHeaders ${runtime} ${tools} EXPORT NDRuntimeTargets ${folders})
install(TARGETS NDMLIRHeaders ${compiler} EXPORT NDCompilerTargets ${folders})
install(EXPORT NDRuntimeTargets NAMESPACE ND:: DESTINATION ${package})
install(EXPORT NDCompilerTargets NAMESPACE ND:: DESTINATION ${package})

# Whatever is installed stays source compatible, so the list is deliberate. Each
# name stands for its header, its TableGen or schema file and what that generates.
set(public
  "nd-c/[A-Za-z]+"
  nd/InitAll
  "nd/Conversion/(GPUToSPIRV|Leftover|NDToGPU|ScalarLowering|UpstreamToND)"
  "nd/Dialect/ND/IR/(Creation|Elementwise|Fft|Memory|Random|Reduce|Scatter|Sort|View)Ops"
  "nd/Dialect/ND/IR/(Elementwise|IntExpr|Interfaces|NDBase|NDDialect|NDEnums|NDTypes|Root|Traits)"
  nd/Dialect/ND/Transforms/Passes
  "nd/Format/(File|Module|Module_generated|Npy)"
  "nd/Pipelines/(Compile|Pipelines)"
  "nd/Runtime/(Array|Device|Interop|Module|OpenCL|Scalar)"
  "nd/Support/(Access|ArraySize|ElementType|Error|Layout|Target)")
foreach(names IN LISTS public)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include DESTINATION .
          FILES_MATCHING REGEX "/include/${names}\\.(h|h\\.inc|td|fbs)$" PATTERN CMakeFiles EXCLUDE)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/ndopt)

configure_package_config_file(
  ${CMAKE_CURRENT_LIST_DIR}/NDConfig.cmake.in NDConfig.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(NDConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/NDConfig.cmake ${PROJECT_BINARY_DIR}/NDConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/NDFindMLIR.cmake
        DESTINATION ${package})
