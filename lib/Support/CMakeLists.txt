nd_add_library(Support
  Target.cpp)
