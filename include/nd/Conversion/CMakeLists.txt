nd_tablegen(ScalarLowering.td ScalarLowering.h.inc -gen-pass-decls -name=ScalarLowering)
nd_tablegen(GPUToSPIRV.td GPUToSPIRV.h.inc -gen-pass-decls -name=NDGPUToSPIRV)
nd_tablegen(NDToGPU.td NDToGPU.h.inc -gen-pass-decls -name=NDToGPU)
nd_tablegen(UpstreamToND.td UpstreamToND.h.inc -gen-pass-decls -name=UpstreamToND)
