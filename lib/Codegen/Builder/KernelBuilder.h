#ifndef ND_LIB_CODEGEN_BUILDER_KERNELBUILDER_H
#define ND_LIB_CODEGEN_BUILDER_KERNELBUILDER_H

#include "Integers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nd {

/// 32-bit words. Schedules move these, and never look inside an element.
using Words = SmallVector<DeviceInt, 4>;

Words concatenate(ArrayRef<Words> parts);
Words selectWords(const DeviceInt &condition, const Words &a, const Words &b);

/// Puts elements narrower than a word side by side, or gives each its own word.
Words pack(ArrayRef<DeviceInt> lanes, int bytes);
Words unpack(ArrayRef<DeviceInt> words, int bytes, int width);

/// Builds a kernel's code in a `gpu.module`.
class KernelBuilder : public ImplicitLocOpBuilder {
public:
  KernelBuilder(Location location, gpu::GPUModuleOp module)
      : ImplicitLocOpBuilder(location, module.getContext()), module(module) {}

  DeviceInt wrap(Value value) { return {*this, value}; }
  Words wrap(ValueRange values);
  Value i32(const DeviceInt &value) { return value.get(*this, getI32Type()); }
  Value i64(const DeviceInt &value) { return value.get(*this, getI64Type()); }
  SmallVector<Value> i32(ArrayRef<DeviceInt> words);
  /// As an `i32`, dropping the high bits.
  DeviceInt narrow(const DeviceInt &value) {
    return value.getConstant() ? value : wrap(i32(value));
  }
  /// As an `i64`, without a sign.
  DeviceInt widen(const DeviceInt &value) {
    return value.getConstant() ? value : wrap(i64(value));
  }
  /// Between an `i64` and its low and high word.
  Words split(const DeviceInt &wide) {
    return {narrow(wide), narrow(wide >> 32)};
  }
  DeviceInt join(const DeviceInt &low, const DeviceInt &high) {
    return widen(low) | (widen(high) << 32);
  }
  /// Likewise for up to two words; one alone is an `i32`.
  Words split(const DeviceInt &number, size_t words) {
    return words == 2 ? split(number) : Words(words, narrow(number));
  }
  DeviceInt join(ArrayRef<DeviceInt> words) {
    return words.size() == 2 ? join(words[0], words[1]) : words.front();
  }

  /// A parameter of the kernel, read here rather than kept from its start.
  DeviceInt reread(const DeviceInt &parameter) {
    return wrap(clone(*i64(parameter).getDefiningOp())->getResult(0));
  }

  /// The thread's number in its workgroup, as an `i32`.
  DeviceInt thread();
  /// The workgroup's number, as an `i64`; it may exceed those asked for.
  DeviceInt workgroup();

  /// `if`, `if` with `else`, and the same with results. A constant condition
  /// builds only its own branch.
  void when(const DeviceInt &condition, function_ref<void()> body);
  void either(const DeviceInt &condition, function_ref<void()> whenTrue,
              function_ref<void()> whenFalse);
  Words choose(const DeviceInt &condition, function_ref<Words()> whenTrue,
               function_ref<Words()> whenFalse);
  /// What `whenTrue` builds if `condition` holds, and otherwise `fallback`.
  Words computeIf(const DeviceInt &condition, const Words &fallback,
                  function_ref<Words()> whenTrue);

  enum class Unroll : uint8_t { No, Yes };
  /// Threads `carried` through `count` iterations, numbered by an `i32`.
  Words loop(const DeviceInt &count, const Words &carried, Unroll unroll,
             function_ref<Words(DeviceInt, const Words &)> body);
  void loop(const DeviceInt &count, Unroll unroll,
            function_ref<void(DeviceInt)> body);
  struct Turn {
    DeviceInt goesOn;
    Words carried;
  };
  /// Threads `carried` through `body` at least once, and while it `goesOn`.
  Words repeat(const Words &carried, function_ref<Turn(const Words &)> body);

  /// Calls the function `name`, which `body` defines the first time. Drivers
  /// inline calls, so they cost nothing and keep our IR small.
  Words call(const Twine &name, ValueRange arguments,
             function_ref<Words(ArrayRef<DeviceInt>)> body);

  /// Loads and stores of device memory. Fewer than four bytes are zero-extended
  /// to a word.
  Words read(const DeviceInt &address, int bytes, int alignment);
  void write(ArrayRef<DeviceInt> words, const DeviceInt &address, int bytes,
             int alignment);
  Words readElement(const DeviceInt &address, Type element);
  void writeElement(ArrayRef<DeviceInt> words, const DeviceInt &address,
                    Type element);

  /// An array of words for `get` and `set`, in the workgroup's local memory or
  /// the thread's private memory.
  Value allocate(int64_t words, ndopt::AddressSpace space);
  /// `count` words that lie `pitch` apart.
  Words get(Value memory, const DeviceInt &position, size_t count,
            const DeviceInt &pitch = 1);
  /// An element that begins `byte` bytes into the word at `position`.
  Words getElement(Value memory, const DeviceInt &position,
                   const DeviceInt &byte, int bytes);
  void set(Value memory, const DeviceInt &position, ArrayRef<DeviceInt> words,
           const DeviceInt &pitch = 1);
  /// Atomically adds to a word of local memory.
  void tally(Value memory, const DeviceInt &position, const DeviceInt &amount);
  /// Four words in one access; `position` counts such vectors.
  Words getVector(Value memory, const DeviceInt &position);
  void setVector(Value memory, const DeviceInt &position,
                 ArrayRef<DeviceInt> words);
  /// Waits for the workgroup's accesses to local memory.
  void barrier();

  /// Between words and a `vector` of them.
  Value toVector(ArrayRef<DeviceInt> words);
  Words fromVector(Value vector);

  Value fromWords(ArrayRef<DeviceInt> words, Type element);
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
  Batch(KernelBuilder &builder, int64_t mostSteps, int64_t words)
      : memory(
            builder.allocate(mostSteps * words, ndopt::AddressSpace::Private)),
        words(words) {}

  Words get(KernelBuilder &builder, const DeviceInt &step) const {
    return builder.get(memory, step * words, words);
  }
  void set(KernelBuilder &builder, const DeviceInt &step,
           const Words &values) const {
    builder.set(memory, step * words, values);
  }
  /// Sets zeros unless `exists`.
  void request(KernelBuilder &builder, const DeviceInt &step,
               const DeviceInt &exists, function_ref<Words()> read) const {
    set(builder, step, builder.computeIf(exists, Words(words, 0), read));
  }

  Value memory;

private:
  int64_t words = 0;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_KERNELBUILDER_H
