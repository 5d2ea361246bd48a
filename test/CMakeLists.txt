configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(unit)

add_executable(complex-product Execution/ComplexProduct.cpp)
target_compile_options(complex-product PRIVATE -ffp-contract=off)
