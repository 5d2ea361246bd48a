# scripts/fuzz links these with libFuzzer; elsewhere they get Driver.cpp.
set(ND_FUZZING_ENGINE "" CACHE STRING "The link flag of a fuzzing engine")
add_library(NDFuzzDriver STATIC EXCLUDE_FROM_ALL Driver.cpp)
target_link_libraries(NDFuzzDriver PRIVATE NDFormat)

add_library(NDFuzzSource OBJECT Mutator.cpp Source.cpp)
target_link_libraries(NDFuzzSource PUBLIC NDCompiler MLIRBytecodeWriter MLIRTransforms)
target_precompile_headers(NDFuzzSource REUSE_FROM NDPrecompiled)

function(nd_add_fuzzer name source)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN}
    $<IF:$<BOOL:${ND_FUZZING_ENGINE}>,${ND_FUZZING_ENGINE},NDFuzzDriver>)
endfunction()

nd_add_fuzzer(npy NpyFuzzer.cpp NDFormat)
nd_add_fuzzer(module ModuleFuzzer.cpp NDRuntime)
nd_add_fuzzer(parser ParserFuzzer.cpp NDFuzzSource)
nd_add_fuzzer(passes PassFuzzer.cpp NDFuzzSource)
