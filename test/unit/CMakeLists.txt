find_package(GTest REQUIRED)

function(nd_run_unit_tests name executable)
  add_test(NAME ${name} COMMAND ${executable})
  # What the layers say as a device closes can fail no later call.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "NDOPT_VALIDATE=1;NDOPT_CACHE_DIR="
    FAIL_REGULAR_EXPRESSION "Vulkan validation:"
    TIMEOUT 900)
endfunction()

function(nd_add_unit_tests name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name}Tests ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}Tests PRIVATE GTest::gtest_main ${ARG_LINK})
  nd_run_unit_tests(${name} ${name}Tests)
endfunction()

nd_add_unit_tests(Support Support/BoxTest.cpp Support/StridesTest.cpp LINK NDSupport)
nd_add_unit_tests(Format Format/CacheTest.cpp Format/FormatTest.cpp LINK NDFormat)

find_package(SPIRV-Tools REQUIRED CONFIG)
add_library(NDTestModule OBJECT Runtime/TestModule.cpp)
target_link_libraries(NDTestModule PUBLIC GTest::gtest NDRuntime SPIRV-Tools-static)

nd_add_unit_tests(Runtime
  Runtime/ArrayTest.cpp
  Runtime/CallTest.cpp
  Runtime/DeviceTest.cpp
  Runtime/OrderTest.cpp
  LINK NDTestModule)
nd_run_unit_tests(RuntimeUnderTestLoader RuntimeTests)
set_tests_properties(RuntimeUnderTestLoader PROPERTIES
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:NDTestLoader>)
nd_add_unit_tests(RuntimeFault Runtime/FaultTest.cpp Runtime/PoseTest.cpp
  LINK NDTestModule NDTestLoader)

nd_add_unit_tests(Codegen Codegen/ColumnsTest.cpp Codegen/IntegersTest.cpp Codegen/OptionsTest.cpp
  LINK NDCodegen MLIRParser)
nd_add_unit_tests(Root Conversion/RootTest.cpp LINK NDCompiler NDRuntime)
nd_add_unit_tests(Leftover Conversion/LeftoverTest.cpp LINK NDCompiler NDRuntime)
