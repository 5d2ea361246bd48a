include "mlir/Interfaces/SideEffectInterfaces.td"
include "nd/Dialect/ND/IR/NDBase.td"
include "nd/Dialect/ND/IR/Root.td"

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

// A root needs no lowering: fusion asks it for its loops and their body.
def Wave_NormalizeOp : Op<Wave_Dialect, "normalize", [
    Pure, AllTypesMatch<["input", "result"]>, DeclareOpInterfaceMethods<ND_RootOpInterface>]> {
  let summary = "Scales a signal so that its greatest magnitude is 1";
  let arguments = (ins Wave_Signal:$input);
  let results = (outs Wave_Signal:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}
