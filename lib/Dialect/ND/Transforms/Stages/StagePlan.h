// A stage is a run of ops between loops, branches and read-backs. In
//
//     %y = nd.exp %x            stage 0 exports %y, and returns %count
//     %count = nd.reduce ...
//     %n = nd.read_back %count
//     %z = nd.slice %y [0:%n]   stage 1 has the inputs %y and %n, is the last
//     return %z                 to use the memory of %y, and returns %z
//
// Integer arithmetic belongs to no stage. It stays with the loops and branches,
// and a stage that needs it has a copy.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_STAGEPLAN_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_STAGEPLAN_H

#include "Recomputation.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nd {

struct Stage {
  /// The first op of the run, which is `end` if there is no other.
  Operation *begin;
  /// A loop, a branch, a read-back or a terminator.
  Operation *end;
  /// Its own ops, and those from elsewhere that it repeats.
  SetVector<Operation *> ops;
  /// Those of the run that compute on the host.
  SmallVector<Operation *> hostOps;
  /// Integers, scalars and arguments, which it takes as they are.
  SetVector<Value> inputs;
  /// Tensors and allocations that it finds in memory from other stages.
  SetVector<Value> imports;
  /// Those that it leaves in memory for others.
  SetVector<Value> exports;
  /// Operands of `end` for which it fills memory of their own.
  SmallVector<OpOperand *> returns;
  /// The other tensors among them, each with the value whose memory it is.
  SmallVector<std::pair<OpOperand *, Value>> passed;
};

/// Where the memory of a tensor or an allocation ends.
struct LastUse {
  enum class Kind : uint8_t { InStage, InEnd, GivenAway };
  Kind kind;
  /// In the block that has the memory.
  Stage *stage;
};

/// Decides what each stage computes, and how values pass between them. It goes
/// backwards, so the first use that it meets of any memory is the last.
class StagePlan {
public:
  StagePlan(func::FuncOp function, const Recomputation &recomputation);

  /// Whether `op` computes on the host, outside the stages.
  static bool isOnHost(Operation *op);

  /// In the order of the text.
  std::deque<Stage> stages;
  llvm::MapVector<Value, LastUse> lastUses;

private:
  void addStages(Block &block);
  void planBlock(Block &block);
  void planOperand(Stage &stage, OpOperand &operand);
  Value findMemory(const Stage &stage, Value tensor) const;
  void require(Stage &stage, Value wanted);
  void use(Stage &stage, Value value, LastUse::Kind kind);
  Stage &getStage(Value value) const;

  const Recomputation &recomputation;
  /// For every op, including those that end a stage.
  DenseMap<Operation *, Stage *> owners;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_STAGEPLAN_H
