nd_tablegen(NDBase.td NDDialect.h.inc -gen-dialect-decls -dialect=nd)
nd_tablegen(NDBase.td NDDialect.cpp.inc -gen-dialect-defs -dialect=nd)
nd_tablegen(NDBase.td NDEnums.h.inc -gen-enum-decls)
nd_tablegen(NDBase.td NDEnums.cpp.inc -gen-enum-defs)
nd_tablegen(NDBase.td NDTypes.h.inc -gen-typedef-decls -typedefs-dialect=nd)
nd_tablegen(NDBase.td NDTypes.cpp.inc -gen-typedef-defs -typedefs-dialect=nd)

foreach(interfaces Interfaces Root Traits)
  nd_tablegen(${interfaces}.td ${interfaces}.h.inc -gen-op-interface-decls)
  nd_tablegen(${interfaces}.td ${interfaces}.cpp.inc -gen-op-interface-defs)
endforeach()

foreach(family
    ControlOps
    CreationOps
    DeviceOps
    ElementwiseOps
    FftOps
    GroupOps
    KernelOps
    LaunchOps
    MemoryOps
    PlanOps
    RandomOps
    ReduceOps
    ScatterOps
    SortOps
    ViewOps)
  nd_tablegen(${family}.td ${family}.h.inc -gen-op-decls)
  nd_tablegen(${family}.td ${family}.cpp.inc -gen-op-defs)
endforeach()
