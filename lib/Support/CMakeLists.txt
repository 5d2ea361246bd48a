nd_add_library(Support
  Error.cpp
  Nest.cpp
  Overlap.cpp
  Target.cpp)
