nd_add_library(Support
  ArraySize.cpp
  Error.cpp
  Nest.cpp
  Overlap.cpp
  Target.cpp)
