include "mlir/Interfaces/SideEffectInterfaces.td"
include "nd/Dialect/ND/IR/NDBase.td"

def Wave_Dialect : Dialect {
  let name = "wave";
  let cppNamespace = "::wave";
}

def Wave_Signal : RankedTensorOf<[ND_Element], [HasAnyRankOfPred<[1]>]>;

def Wave_EchoOp : Op<Wave_Dialect, "echo", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Adds a signal to its reverse";
  let arguments = (ins Wave_Signal:$input);
  let results = (outs Wave_Signal:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}
