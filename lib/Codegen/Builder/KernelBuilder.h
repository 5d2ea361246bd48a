#ifndef ND_LIB_CODEGEN_BUILDER_KERNELBUILDER_H
#define ND_LIB_CODEGEN_BUILDER_KERNELBUILDER_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nd/Dialect/ND/IR/IntExpr.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nd {

/// 32-bit words. Schedules move these, and never look inside an element.
using Words = SmallVector<IntExpr, 4>;

Words concatenate(ArrayRef<Words> parts);
Words selectWords(const IntExpr &condition, const Words &a, const Words &b);

/// Puts elements narrower than a word side by side.
Words pack(ArrayRef<IntExpr> lanes, int bytes);
Words unpack(ArrayRef<IntExpr> words, int bytes, int width);

/// Builds a kernel's code in a `gpu.module`.
class KernelBuilder : public ImplicitLocOpBuilder {
public:
  KernelBuilder(Location location, gpu::GPUModuleOp module)
      : ImplicitLocOpBuilder(location, module.getContext()), module(module) {}

  IntExpr wrap(Value value) { return {*this, value}; }
  Words wrap(ValueRange values);
  Value i32(const IntExpr &value) { return value.get(*this, getI32Type()); }
  Value i64(const IntExpr &value) { return value.get(*this, getI64Type()); }
  SmallVector<Value> i32(ArrayRef<IntExpr> words);
  IntExpr narrow(const IntExpr &value) {
    return value.getConstant() ? value : wrap(i32(value));
  }
  IntExpr widen(const IntExpr &value) {
    return value.getConstant() ? value : wrap(i64(value));
  }
  Words split(const IntExpr &wide) {
    return {narrow(wide), narrow(wide >> 32)};
  }
  IntExpr join(const IntExpr &low, const IntExpr &high) {
    return widen(low) | (widen(high) << 32);
  }

  /// A parameter of the kernel, read here rather than kept from its start.
  IntExpr reread(const IntExpr &parameter) {
    return wrap(clone(*i64(parameter).getDefiningOp())->getResult(0));
  }

  /// The thread's number in its workgroup, as an `i32`.
  IntExpr thread();
  /// The workgroup's number, as an `i64`; it may exceed those asked for.
  IntExpr workgroup();

  void when(const IntExpr &condition, function_ref<void()> body);
  void either(const IntExpr &condition, function_ref<void()> whenTrue,
              function_ref<void()> whenFalse);
  Words choose(const IntExpr &condition, function_ref<Words()> whenTrue,
               function_ref<Words()> whenFalse);
  /// `fallback` unless `condition` holds.
  Words update(const IntExpr &condition, const Words &fallback,
               function_ref<Words()> whenTrue);

  enum class Unroll : uint8_t { No, Yes };
  /// Threads `carried` through `count` iterations, numbered by an `i32`.
  Words loop(const IntExpr &count, const Words &carried, Unroll unroll,
             function_ref<Words(IntExpr, const Words &)> body);
  void loop(const IntExpr &count, Unroll unroll,
            function_ref<void(IntExpr)> body);

  /// Calls the function `name`, which `body` defines the first time. Drivers
  /// inline calls, so they cost nothing and keep our IR small.
  Words call(const Twine &name, ValueRange arguments,
             function_ref<Words(ArrayRef<IntExpr>)> body);

  /// Fewer than four bytes are zero-extended to a word.
  Words read(const IntExpr &address, int bytes, int alignment);
  void write(ArrayRef<IntExpr> words, const IntExpr &address, int bytes,
             int alignment);
  Words readElement(const IntExpr &address, Type element);
  void writeElement(ArrayRef<IntExpr> words, const IntExpr &address,
                    Type element);

  Value staging(int64_t words, ndopt::AddressSpace space);
  /// `count` words that lie `pitch` apart.
  Words get(Value memory, const IntExpr &position, size_t count,
            const IntExpr &pitch = 1);
  /// An element that begins `byte` bytes into the word at `position`.
  Words getElement(Value memory, const IntExpr &position, const IntExpr &byte,
                   int bytes);
  void set(Value memory, const IntExpr &position, ArrayRef<IntExpr> words,
           const IntExpr &pitch = 1);
  /// Waits for the workgroup's accesses to local memory.
  void barrier();

  Value fromWords(ArrayRef<IntExpr> words, Type element);
  Words toWords(Value element);

private:
  gpu::GPUModuleOp module;
  llvm::StringMap<size_t> resultCounts;
};

/// Registers for each step of a loop that the driver unrolls, so that a thread
/// can request memory for every step before it waits for any.
class Batch {
public:
  Batch() = default;
  Batch(KernelBuilder &device, int64_t mostSteps, int64_t words)
      : memory(device.staging(mostSteps * words, ndopt::AddressSpace::Private)),
        words(words) {}

  Words get(KernelBuilder &device, const IntExpr &step) const {
    return device.get(memory, step * words, words);
  }
  void set(KernelBuilder &device, const IntExpr &step,
           const Words &values) const {
    device.set(memory, step * words, values);
  }
  /// Sets zeros unless `exists`.
  void request(KernelBuilder &device, const IntExpr &step,
               const IntExpr &exists, function_ref<Words()> read) const {
    set(device, step, device.update(exists, Words(words, 0), read));
  }

  Value memory;

private:
  int64_t words = 0;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_KERNELBUILDER_H
