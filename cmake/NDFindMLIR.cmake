# Finds MLIR 22 and makes its archives link LLVM statically.

find_package(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR
    "ndopt needs the development files of LLVM and MLIR 22. On Debian or Ubuntu (see "
    "https://apt.llvm.org), install them and the other libraries with\n"
    "  apt install clang-22 lld-22 llvm-22-dev libmlir-22-dev mlir-22-tools flatbuffers-compiler "
    "libflatbuffers-dev libvulkan-dev libxxhash-dev libzstd-dev spirv-tools zlib1g-dev\n"
    "Elsewhere, set MLIR_DIR to the folder that holds MLIRConfig.cmake.")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "ndopt needs MLIR 22, but ${MLIR_DIR} holds "
                      "${LLVM_PACKAGE_VERSION}; set MLIR_DIR to an MLIR 22 install")
endif()

# Debian's archives name the 150 MB shared LLVM library in their interfaces.
# With the few components they really use, a tool needs only libc and libstdc++.
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  if(TARGET ${target})
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    if("LLVM" IN_LIST libraries)
      list(TRANSFORM libraries REPLACE "^LLVM$" "LLVMSupport;LLVMRemarks")
      set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
    endif()
  endif()
endforeach()

# Nothing of ours reaches LLVM's Z3 solver, which may not be installed.
get_target_property(libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "z3")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
