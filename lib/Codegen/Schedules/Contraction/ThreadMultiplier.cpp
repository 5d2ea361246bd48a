#include "Codegen/Builder/Arithmetic.h"
#include "Multiplier.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

/// A `Batch` in vectors, which are also read and written as pairs of f64 if
/// that is what they hold. NVIDIA's driver then copies far fewer registers.
class Registers {
public:
  Registers() = default;
  Registers(KernelBuilder &builder, int64_t count, int64_t words,
            bool holdsDoubles)
      : words(words), vectors((words + 3) / 4), holdsDoubles(holdsDoubles),
        memory(builder.allocate(4 * count * vectors,
                                ndopt::AddressSpace::Private)) {}

  Words get(KernelBuilder &builder, const DeviceInt &index) const {
    Words found;
    for (int64_t k = 0; k < vectors; ++k) {
      Value vector = GetVectorOp::create(builder, memory,
                                         builder.i32(index * vectors + k));
      if (!holdsDoubles) {
        found.append(builder.fromVector(vector));
        continue;
      }
      vector = vector::BitCastOp::create(builder, getPairType(builder), vector);
      for (int64_t half : {0, 1})
        found.append(
            builder.toWords(vector::ExtractOp::create(builder, vector, half)));
    }
    found.truncate(words);
    return found;
  }

  void set(KernelBuilder &builder, const DeviceInt &index, Words values) const {
    values.resize(4 * vectors, 0);
    for (int64_t k = 0; k < vectors; ++k) {
      ArrayRef<DeviceInt> four = ArrayRef(values).slice(4 * k, 4);
      Value vector =
          holdsDoubles ? joinDoubles(builder, four) : builder.toVector(four);
      SetVectorOp::create(builder, vector, memory,
                          builder.i32(index * vectors + k));
    }
  }

private:
  static VectorType getPairType(Builder &builder) {
    return VectorType::get(2, builder.getF64Type());
  }
  static Value joinDoubles(KernelBuilder &builder, ArrayRef<DeviceInt> four) {
    std::array<Value, 2> halves{
        builder.fromWords(four.take_front(2), builder.getF64Type()),
        builder.fromWords(four.take_back(2), builder.getF64Type())};
    Value pair =
        vector::FromElementsOp::create(builder, getPairType(builder), halves);
    return vector::BitCastOp::create(
        builder, VectorType::get(4, builder.getI32Type()), pair);
  }

  int64_t words = 0;
  int64_t vectors = 0;
  bool holdsDoubles = false;
  Value memory;
};

class ThreadMultiplier final : public Multiplier {
public:
  ThreadMultiplier(Launch &launch, const Geometry &geometry, ScalarBody &body)
      : geometry(geometry), parts(geometry.parts), body(body),
        panels(launch, geometry, body), block(geometry.grain.block),
        sumWords(static_cast<int64_t>(parts.sums.words())),
        zero(parts.isProduct && sumWords == 1
                 ? launch.parameter("zero", 0, /*depth=*/1)
                 : 0) {}

  void accumulate(KernelBuilder &builder, const Assignment &assignment,
                  const Known &uniforms, Value local) override;
  void spill(KernelBuilder &builder, const DeviceInt &part,
             Value local) const override;

private:
  /// Gives a result's next state, from one staged element of each side.
  using AddTerm = function_ref<Words(const Words &, const PerSide<Words> &)>;

  Words addProduct(KernelBuilder &builder, const Words &state,
                   const PerSide<Words> &factors) const;
  Words addAsWritten(KernelBuilder &builder, const Words &state,
                     const PerSide<Words> &factors, Known known);
  void addTerms(KernelBuilder &builder, const Panels::Staged &staged,
                Value local, Unroll unroll, AddTerm add) const;
  DeviceInt hasNaN(KernelBuilder &builder, Value local) const;
  DeviceInt countBlockRows() const {
    return geometry.tiling.blocks[kLeft] * geometry.tiling.blocks[kRight] *
           block[kLeft];
  }
  bool holdsDoubles() const {
    Type type = parts.sums.members.front().type;
    return parts.isProduct && !parts.isEmulated && !type.isInteger() &&
           elementInfo(type).alignment() == 8;
  }

  const Geometry &geometry;
  const ContractionParts &parts;
  ScalarBody &body;
  Panels panels;
  const PerSide<int> block;
  const int64_t sumWords;
  /// Mixed into sums as they are spilled. NVIDIA's driver would otherwise keep
  /// them in the registers of that store all along, whose banks clash.
  const DeviceInt zero;
  /// The states of each row of each block.
  Registers sums;
};

} // namespace

Words ThreadMultiplier::addProduct(KernelBuilder &builder, const Words &state,
                                   const PerSide<Words> &factors) const {
  Type type = parts.sums.members.front().type;
  if (!isa<IntegerType>(type))
    return multiplyAdd(builder, type, state, factors[kLeft], factors[kRight]);
  // The bits above a narrow integer are cleared as it is stored.
  if (sumWords == 1)
    return {state[0] + factors[kLeft][0] * factors[kRight][0]};
  auto join = [&](const Words &words) {
    return builder.join(words[0], words[1]);
  };
  return builder.split(join(state) +
                       join(factors[kLeft]) * join(factors[kRight]));
}

Words ThreadMultiplier::addAsWritten(KernelBuilder &builder, const Words &state,
                                     const PerSide<Words> &factors,
                                     Known known) {
  for (Side side : kSides) {
    ArrayRef<DeviceInt> rest = factors[side];
    for (Value value : parts.factors[side].values) {
      known[value] = Words(rest.take_front(wordsIn(value)));
      rest = rest.drop_front(wordsIn(value));
    }
  }
  Words next;
  for (const Accumulator &sum : parts.sums.members) {
    Words own(ArrayRef(state).slice(next.size(), sum.words()));
    Value term = sum.inputs().front();
    Operation *product = findDefinition("nd.mul", term);
    product = product ? product : findDefinition("nd.square", term);
    if (product && sum.kind == Combiner::Add && isa<FloatType>(sum.type) &&
        sum.type == term.getType() && !known.contains(term)) {
      SmallVector<Value> operands(product->getOperands());
      body.evaluate(builder, known, operands);
      next.append(multiplyAdd(builder, sum.type, own,
                              known.at(operands.front()),
                              known.at(operands.back())));
      continue;
    }
    body.evaluate(builder, known, sum.inputs());
    next.append(sum.merge(builder, own, sum.term(builder, known)));
  }
  return next;
}

/// An unrolled step takes its missing terms too.
void ThreadMultiplier::addTerms(KernelBuilder &builder,
                                const Panels::Staged &staged, Value local,
                                Unroll unroll, AddTerm add) const {
  const Tiling<DeviceInt> &tiling = geometry.tiling;
  Geometry::Worker worker = geometry.getWorker(builder);
  PerSide<Registers> vectors;
  for (Side side : kSides)
    vectors[side] = Registers(builder, geometry.most([&](const auto &fixed) {
      return fixed.blocks[side];
    }),
                              4, holdsDoubles());

  auto addToBlock = [&](const DeviceInt &row, const DeviceInt &column) {
    DeviceInt number = row * tiling.blocks[kRight] + column;
    PerSide<Words> read{vectors[kLeft].get(builder, row),
                        vectors[kRight].get(builder, column)};
    auto element = [&](Side side, size_t lane) {
      size_t size = 4 / block[side];
      return Words(ArrayRef(read[side]).slice(lane * size, size));
    };
    for (int i = 0; i < block[kLeft]; ++i) {
      Words states = sums.get(builder, number * block[kLeft] + i);
      Words next;
      for (int j = 0; j < block[kRight]; ++j)
        next.append(add(Words(ArrayRef(states).slice(next.size(), sumWords)),
                        {element(kLeft, i), element(kRight, j)}));
      sums.set(builder, number * block[kLeft] + i, next);
    }
  };
  DeviceInt terms = unroll == Unroll::Yes ? tiling.depth : staged.terms;
  builder.loop(terms, unroll, [&](DeviceInt term) {
    for (Side side : kSides)
      builder.loop(tiling.blocks[side], Unroll::Yes, [&](DeviceInt number) {
        DeviceInt first =
            staged.bases[side] + geometry.getBlock(worker, side, 0);
        DeviceInt further =
            term * panels.sides[side].pitch + number * tiling.workers[side];
        vectors[side].set(builder, number,
                          builder.getVector(local, first + further));
      });
    builder.loop(tiling.blocks[kLeft], Unroll::Yes, [&](DeviceInt row) {
      builder.loop(tiling.blocks[kRight], Unroll::Yes,
                   [&](DeviceInt column) { addToBlock(row, column); });
    });
  });
}

/// Whether any result of the workgroup is NaN.
DeviceInt ThreadMultiplier::hasNaN(KernelBuilder &builder, Value local) const {
  Words own = builder.loop(
      countBlockRows(), {0}, Unroll::Yes, [&](DeviceInt number, Words found) {
        Words states = sums.get(builder, number);
        for (ArrayRef<DeviceInt> rest = states; !rest.empty();
             rest = rest.drop_front(sumWords))
          found[0] = found[0] | isNaN(builder, parts.sums.members.front().type,
                                      rest.take_front(sumWords));
        return found;
      });
  builder.barrier();
  builder.set(local, builder.thread(), own);
  builder.barrier();
  Words any = builder.loop(geometry.grain.threads / 4, {0}, Unroll::No,
                           [&](DeviceInt number, Words found) {
                             for (const DeviceInt &word :
                                  builder.getVector(local, number))
                               found[0] = found[0] | word;
                             return found;
                           });
  builder.barrier();
  return any[0] != 0;
}

void ThreadMultiplier::accumulate(KernelBuilder &builder,
                                  const Assignment &assignment,
                                  const Known &uniforms, Value local) {
  sums = Registers(
      builder, block[kLeft] * geometry.most([](const Tiling<int64_t> &tiling) {
        return tiling.blocks[kLeft] * tiling.blocks[kRight];
      }),
      block[kRight] * sumWords, holdsDoubles());
  auto sumAll = [&](Unroll unroll, AddTerm add) {
    builder.loop(countBlockRows(), Unroll::Yes, [&](DeviceInt number) {
      sums.set(
          builder, number,
          Accumulators(parts.sums.members, block[kRight]).identity(builder));
    });
    panels.sweep(builder, assignment, uniforms, local,
                 [&](const Panels::Staged &staged) {
                   addTerms(builder, staged, local, unroll, add);
                 });
  };
  if (parts.isProduct)
    sumAll(parts.isEmulated ? Unroll::No : Unroll::Yes,
           [&](const Words &state, const PerSide<Words> &factors) {
             return addProduct(builder, state, factors);
           });
  DeviceInt runsAsWritten =
      parts.needsAnnexG ? hasNaN(builder, local) : !parts.isProduct;
  builder.when(runsAsWritten, [&] {
    sumAll(Unroll::No, [&](const Words &state, const PerSide<Words> &factors) {
      return addAsWritten(builder, state, factors, uniforms);
    });
  });
}

void ThreadMultiplier::spill(KernelBuilder &builder, const DeviceInt &part,
                             Value local) const {
  const Tiling<DeviceInt> &tiling = geometry.tiling;
  Geometry::Worker worker = geometry.getWorker(builder);
  DeviceInt line = worker.copy * tiling.workers[kLeft] + worker.place[kLeft];
  worker.copy = 0;
  int64_t rowWords = block[kRight] * sumWords;
  builder.loop(tiling.blocks[kRight], Unroll::Yes, [&](DeviceInt column) {
    DeviceInt number = part / block[kLeft] * tiling.blocks[kRight] + column;
    Words states =
        sums.get(builder, number * block[kLeft] + part % block[kLeft]);
    if (!zero.is(0))
      for (DeviceInt &state : states)
        state = state ^ builder.narrow(zero);
    DeviceInt start = line * tiling.spilledPitch(geometry.grain, sumWords);
    DeviceInt inLine = geometry.getBlock(worker, kRight, column);
    if (rowWords % 4 != 0)
      return builder.set(local, 4 * start + inLine * rowWords, states);
    for (int64_t k = 0; k < rowWords / 4; ++k)
      builder.setVector(local, start + inLine * (rowWords / 4) + k,
                        ArrayRef(states).slice(4 * k, 4));
  });
}

std::unique_ptr<Multiplier> nd::multiplyInThreads(Launch &launch,
                                                  const Geometry &geometry,
                                                  ScalarBody &body) {
  return std::make_unique<ThreadMultiplier>(launch, geometry, body);
}
