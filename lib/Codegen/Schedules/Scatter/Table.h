#ifndef ND_LIB_CODEGEN_SCHEDULES_SCATTER_TABLE_H
#define ND_LIB_CODEGEN_SCHEDULES_SCATTER_TABLE_H

#include "Codegen/Access/Atomics.h"
#include "Updates.h"

namespace mlir::nd {

/// Scratch memory with a slot for each element that a scatter aims at, so its
/// size follows the number of updates however large the destination is.
///
/// A dense table's slots are the elements' offsets. A hashed one has at least
/// twice as many slots as there are updates, each with a key that names its
/// element. Which slot an element gets there depends on the order of threads.
class Table {
public:
  Table(Launch &launch, const Updates &updates);

  HostInt hostIsDense;
  HostInt hostSlots;
  DeviceInt slots;

  /// Passes the address of `bytes` bytes for the caller to lay out. They hold
  /// zeros once `clear` has been given `hostClearedItems` items.
  DeviceInt allocate(Launch &launch, const HostInt &bytes);
  HostInt hostClearedItems;
  void clear(KernelBuilder &builder, const DeviceInt &item) const;

  /// The slot of an element, which gets one if it has none.
  DeviceInt find(KernelBuilder &builder, const DeviceInt &offset) const;
  /// Gives `body` the offset of the slot's element, if there is such a slot and
  /// it has one. No `find` may run in the same dispatch.
  void withElement(KernelBuilder &builder, const DeviceInt &slot,
                   function_ref<void(const DeviceInt &)> body) const;

private:
  DeviceInt claim(KernelBuilder &builder, const DeviceInt &slot,
                  const DeviceInt &offset) const;
  DeviceInt probe(KernelBuilder &builder, const DeviceInt &offset) const;

  /// Words of a key that are in use: none if the table is dense.
  DeviceInt keyWords;
  DeviceInt hashShift;
  DeviceInt keys;
  DeviceInt clearedItems;
};

inline DeviceInt readWord(KernelBuilder &builder, const DeviceInt &address) {
  return builder.read(address, 4, 4).front();
}

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SCATTER_TABLE_H
