nd_tablegen(ScalarLowering.td ScalarLowering.h.inc -gen-pass-decls -name=ScalarLowering)
