// What a record consists of.

#ifndef ND_PYTHON_DEFERRAL_STEP_H
#define ND_PYTHON_DEFERRAL_STEP_H

#include "Deferrable.h"
#include "Route.h"
#include "nd/Runtime/Placeholder.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace ndopt::python::deferral {

struct Buffer;

/// Those of one record.
struct Buffers {
  /// With the spares, of which nobody has a view to look up.
  llvm::DenseMap<const detail::Storage *, Buffer *> byStorage;
  /// In no order.
  std::vector<Buffer *> used;
  /// Placeholders that were never filled, and can stand for other results.
  std::vector<std::unique_ptr<Buffer>> spares;
};

/// Memory that some steps of one record use, or will make. It is among the
/// record's buffers for as long as they have not run, or it is a spare.
struct Buffer {
  Buffer(Buffers &all, Array first)
      : all(all), array(std::move(first)), bytes(countStorageBytes(array)) {
    all.byStorage[&array.storage()] = this;
  }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { all.byStorage.erase(&array.storage()); }

  void retain() {
    if (uses++ != 0)
      return;
    place = all.used.size();
    all.used.push_back(this);
  }
  void release() {
    if (--uses != 0)
      return;
    all.used[place] = all.used.back();
    all.used[place]->place = place;
    all.used.pop_back();
    std::unique_ptr<Buffer> unused(this);
    if (isPlaceholder && !hasViews())
      all.spares.push_back(std::move(unused));
  }

  /// Whether anything outside the record still has a view of it.
  bool hasViews() const { return array.sharedStorage().use_count() > 1; }

  Buffers &all;
  /// The record's only view of it; for a result, the whole.
  Array array;
  const int64_t bytes;
  /// How many `BufferRef`s it has and, if any, its position in `all.used`.
  unsigned uses = 0;
  size_t place = 0;
  /// Whether it has no memory yet.
  bool isPlaceholder = false;
  bool isWritten = false;
  /// Whether it is a result that depends on a root, or on a slice.
  bool followsRoot = false;
  bool followsSlice = false;

  // `dropUnwanted` works these out each time that the record runs.

  bool isWanted = false;
  /// Whether it has views, or a step uses one that has no route.
  bool mustBeStored = false;
  /// The position of the last step that uses it.
  size_t lastUse = 0;

  /// Its position among the results of the batch being put together.
  size_t resultNumber = 0;
};

} // namespace ndopt::python::deferral

template <>
struct llvm::IntrusiveRefCntPtrInfo<ndopt::python::deferral::Buffer> {
  using Buffer = ndopt::python::deferral::Buffer;
  static void retain(Buffer *buffer) { buffer->retain(); }
  static void release(Buffer *buffer) { buffer->release(); }
};

namespace ndopt::python::deferral {

using BufferRef = llvm::IntrusiveRefCntPtr<Buffer>;

/// An array, apart from its memory.
struct View {
  ElementType type;
  Layout<int64_t> layout;
  bool isMutable;
  /// From the whole of a placeholder, if it is to be fused.
  std::optional<Route> route;
};

struct Operand {
  Array toArray() const {
    return view ? Array(buffer->array.sharedStorage(), view->type, view->layout,
                        view->isMutable)
                : buffer->array;
  }

  /// Whether the buffer must have memory before the operand can be used.
  bool needsMemory() const {
    return buffer->isPlaceholder && view && !view->route;
  }

  BufferRef buffer;
  /// Null for the buffer's own `array`.
  std::unique_ptr<View> view;
  bool isWritten = false;
  /// Whether it leaves some of the buffer out.
  bool isSlice = false;
};

/// One call of an operation. Once it has run, or is dropped, it is empty.
struct Step {
  Step() = default;
  Step(Step &&) = default;
  Step &operator=(Step &&) = default;

  void clear() {
    operation.reset();
    operands.clear();
    numbers.clear();
    results.clear();
  }

  DeferrableRef operation;
  /// The arguments of the operation's own program, each kind in its order.
  llvm::SmallVector<Operand, 2> operands;
  llvm::SmallVector<Scalar, 1> scalars;
  /// The numbers that the user passed, from which `scalars` follow.
  llvm::SmallVector<nb::object, 1> numbers;
  llvm::SmallVector<BufferRef, 1> results;
  bool isLarge = false;
  /// The user's, if a profile is recording.
  std::string line;
};

/// Positions in a record, from `begin` to before `end`.
struct Range {
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }
};

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_STEP_H
