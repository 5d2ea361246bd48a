nd_add_library(Support
  ArraySize.cpp
  Box.cpp
  BoxSearch.cpp
  Error.cpp
  Nest.cpp
  Overlap.cpp
  Target.cpp)
