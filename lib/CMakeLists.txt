add_subdirectory(Support)
add_subdirectory(Format)
add_subdirectory(Runtime)

add_subdirectory(Dialect/ND/IR)
add_subdirectory(Dialect/ND/Transforms)
add_subdirectory(Conversion/ScalarLowering)
add_subdirectory(Pipelines)
