find_package(GTest REQUIRED)
add_custom_target(NDUnitTests)

function(nd_add_unit_tests name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name}Tests ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}Tests PRIVATE GTest::gtest_main ${ARG_LINK})
  add_dependencies(NDUnitTests ${name}Tests)
  add_test(NAME ${name} COMMAND ${name}Tests)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "NDOPT_VALIDATE=1;NDOPT_CACHE_DIR=")
endfunction()

nd_add_unit_tests(Support Support/StridesTest.cpp LINK NDSupport)
nd_add_unit_tests(Format Format/FormatTest.cpp LINK NDFormat)

find_package(SPIRV-Tools REQUIRED CONFIG)
nd_add_unit_tests(Runtime
  Runtime/ArrayTest.cpp
  Runtime/CallTest.cpp
  Runtime/DeviceTest.cpp
  Runtime/TestModule.cpp
  LINK NDRuntime SPIRV-Tools-static)

nd_add_unit_tests(Leftover Conversion/LeftoverTest.cpp LINK NDCompiler NDRuntime)
