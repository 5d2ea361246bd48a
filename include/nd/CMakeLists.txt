add_subdirectory(Dialect/ND/IR)
