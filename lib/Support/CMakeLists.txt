nd_add_library(Support
  Error.cpp
  Target.cpp)
