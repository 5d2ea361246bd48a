# How the tests configure projects that use the installed package.
set(consumer_options "-G '${CMAKE_GENERATOR}' --no-warn-unused-cli")
foreach(name CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_EXE_LINKER_FLAGS MLIR_DIR)
  string(APPEND consumer_options " '-D${name}=${${name}}'")
endforeach()
if(TARGET NDPlugin)
  set(ND_HAS_PLUGIN ON)
endif()
# Only for tests that act as an OpenCL application.
find_package(OpenCL QUIET)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(Install)
add_subdirectory(Loader)
add_subdirectory(fuzz)
add_subdirectory(unit)

add_executable(complex-product Execution/ComplexProduct.cpp)
target_compile_options(complex-product PRIVATE -ffp-contract=off)

add_executable(plain-host Execution/PlainHost.cpp)
target_compile_features(plain-host PRIVATE cxx_std_20)
target_include_directories(plain-host SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_link_libraries(plain-host PRIVATE NDMLIRHeaders LLVMSupport ${VULKAN_LOADER})

add_executable(capi-test CAPI/capi.c)
target_link_libraries(capi-test PRIVATE NDCAPICompiler NDCAPIRuntime)

add_executable(capi-vulkan-images CAPI/vulkan_images.c)
target_include_directories(capi-vulkan-images SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_link_libraries(capi-vulkan-images PRIVATE NDCAPIRuntime ${VULKAN_LOADER})

if(OpenCL_FOUND)
  add_executable(capi-opencl CAPI/opencl.c)
  target_link_libraries(capi-opencl PRIVATE NDCAPIRuntime OpenCL::OpenCL)
endif()
