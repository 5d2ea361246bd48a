// A call is replaced by a copy of one block. Upstream's inliner would also
// canonicalize, which drops unused ops before their rules have become checks.

#include "Supported.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDINLINECALLS
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

constexpr size_t kMaxCallDepth = 256;

static void foldConstants(Block &block) {
  OpBuilder builder(block.getParentOp()->getContext());
  for (Operation &op : llvm::make_early_inc_range(block)) {
    SmallVector<Value> folded;
    builder.setInsertionPoint(&op);
    if (op.getNumOperands() == 0 || op.getNumResults() != 1 ||
        !llvm::all_of(op.getOperands(),
                      [](Value operand) {
                        return matchPattern(operand, m_Constant());
                      }) ||
        failed(builder.tryFold(&op, folded)) || folded.empty())
      continue;
    op.replaceAllUsesWith(folded);
    op.erase();
  }
}

namespace {
class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  LogicalResult inlineInto(func::FuncOp function) {
    if (function.isExternal() || finished.contains(function))
      return success();
    callers.insert(function);
    for (Operation *op : listProgramOps(function.front()))
      if (auto call = dyn_cast<func::CallOp>(op);
          call && failed(inlineCall(call)))
        return failure();
    callers.pop_back();
    finished.insert(function);
    return success();
  }

  /// Calls in other regions or later blocks stay, to be reported as
  /// unsupported.
  void eraseCallees(ModuleOp module) {
    if (callees.empty())
      return;
    module.walk([&](SymbolUserOpInterface user) {
      user->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        callees.remove(symbols.lookup(name.getAttr()));
      });
    });
    for (Operation *callee : callees)
      if (cast<func::FuncOp>(callee).isPrivate())
        callee->erase();
  }

private:
  LogicalResult inlineCall(func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    auto error = [&] {
      return call.emitOpError() << "cannot inline @" << call.getCallee();
    };
    if (!callee || !callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().back()))
      return error() << ", which needs a body of one block";
    if (callers.contains(callee))
      return error() << ", which is recursive";
    if (callers.size() >= kMaxCallDepth)
      return error() << " at a depth of more than " << kMaxCallDepth;
    if (failed(inlineInto(callee)))
      return failure();
    // A few levels of repeated calls can ask for more ops than memory holds.
    callee.walk([&](Operation *) { ++inlinedOps; });
    if (inlinedOps > kMaxProgramOps)
      return error() << " without exceeding " << kMaxProgramOps << " ops";
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator()) {
      if (failed(headroom.check(call.getLoc())))
        return failure();
      builder.clone(op, mapping);
    }
    for (auto [result, returned] :
         llvm::zip(call.getResults(), callee.front().back().getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
    callees.insert(callee);
    return success();
  }

  SymbolTable symbols;
  SetVector<Operation *> callers;
  SetVector<Operation *> callees;
  DenseSet<Operation *> finished;
  size_t inlinedOps = 0;
  Headroom headroom;
};

struct InlineCalls : impl::NDInlineCallsBase<InlineCalls> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Inliner inliner(module);
    for (auto function : module.getOps<func::FuncOp>())
      if (failed(inliner.inlineInto(function)))
        return signalPassFailure();
    inliner.eraseCallees(module);
    for (auto function : module.getOps<func::FuncOp>())
      llvm::for_each(function.getBody(), foldConstants);
  }
};
} // namespace

} // namespace mlir::nd
