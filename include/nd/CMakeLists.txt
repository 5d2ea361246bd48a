add_subdirectory(Conversion)
add_subdirectory(Dialect/ND/IR)
add_subdirectory(Dialect/ND/Transforms)
