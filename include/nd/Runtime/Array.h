#ifndef ND_RUNTIME_ARRAY_H
#define ND_RUNTIME_ARRAY_H

#include "nd/Runtime/Device.h"
#include "nd/Runtime/Scalar.h"
#include "nd/Support/Access.h"
#include "nd/Support/ArraySize.h"
#include "nd/Support/Layout.h"

namespace ndopt {
namespace detail {
struct Storage;
} // namespace detail

/// A strided view of shared memory, on the host or on a device. Copying an
/// `Array` copies no elements. As in NumPy, **strides count bytes**, and
/// negative axes and indices count from the end.
class Array {
public:
  using Sizes = std::vector<int64_t>;

  /// Row-major and uninitialised, on the host.
  static Array allocate(ElementType type, const Sizes &sizes);
  /// Likewise on a device; `GlobalHost` memory is visible to the host too.
  static Array allocate(const Device &device, ElementType type,
                        const Sizes &sizes,
                        AddressSpace space = AddressSpace::Global);
  /// Host memory whose first element is at `data`, of any alignment. Without
  /// `strides` it is row-major. `owner` is released with the last view.
  static Array wrap(void *data, ElementType type, const Sizes &sizes,
                    const Sizes &strides = {},
                    std::shared_ptr<void> owner = nullptr);
  /// Likewise, but immutable.
  static Array wrap(const void *data, ElementType type, const Sizes &sizes,
                    const Sizes &strides = {},
                    std::shared_ptr<void> owner = nullptr);

  ElementType type() const { return elementType; }
  /// Its offset is from the start of the underlying memory.
  const Layout<int64_t> &layout() const { return byteLayout; }
  const Sizes &sizes() const { return byteLayout.sizes; }
  const Sizes &strides() const { return byteLayout.strides; }
  size_t rank() const { return byteLayout.rank(); }
  int64_t count() const { return product(sizes()); }
  bool isMutable() const { return writable; }
  bool isRowMajor() const;
  /// Null on the host.
  const Device *device() const;
  /// `GlobalHost` or `GlobalDevice`.
  AddressSpace space() const;
  /// Of the first element: on the device if there is one, else on the host.
  int64_t address() const;

  // Views. None copies or waits.

  Array slice(int64_t axis, const Slice<int64_t> &range) const;
  Array index(int64_t axis, int64_t position) const;
  /// `axis` is a position in the result.
  Array expandDims(int64_t axis) const;
  Array transpose(const Sizes &axes) const;
  /// The result is immutable.
  Array broadcast(const Sizes &sizes) const;
  /// One size may be -1. Gives nothing if strides cannot express the result.
  std::optional<Array> tryReshape(Sizes sizes) const;
  Array reshape(const Sizes &sizes) const;
  Array diagonal(int64_t rows = 0, int64_t columns = 1,
                 int64_t offset = 0) const;
  /// The window's axis goes last. The result is immutable.
  Array window(int64_t axis, int64_t length) const;
  Array real() const;
  Array imag() const;
  /// NumPy's `view(dtype)`: the last axis rescales.
  Array bitcast(ElementType type) const;
  /// Any view of the underlying memory; one that leaves it is refused.
  Array strided(ElementType type, Layout<int64_t> layout) const;
  Array immutable() const;

  // Elements.

  /// A new row-major array on the host. Waits for the work that writes this
  /// one.
  Array toHost() const;
  /// A new row-major array on `device`. Does not wait for the device.
  Array toDevice(const Device &device,
                 AddressSpace space = AddressSpace::Global) const;
  /// Copies to an array of the same type and sizes, which may overlap this one.
  /// Waits only to bring elements to the host. Between scattered elements on a
  /// device, a compiled program is far faster.
  void copyTo(const Array &destination) const;
  /// One element. Waits for the work that writes this array.
  Scalar at(const Sizes &indices) const;
  /// The first element of an array in `GlobalHost` space, once the device has
  /// finished writing it or, for `mutableData`, using it.
  const std::byte *data() const;
  std::byte *mutableData() const;

  /// For the runtime's own use; nothing is checked.
  Array(std::shared_ptr<detail::Storage> storage, ElementType type,
        Layout<int64_t> layout, bool isMutable = true)
      : shared(std::move(storage)), byteLayout(std::move(layout)),
        elementType(type), writable(isMutable) {}
  detail::Storage &storage() const { return *shared; }
  const std::shared_ptr<detail::Storage> &sharedStorage() const {
    return shared;
  }

private:
  Array with(Layout<int64_t> layout) const {
    return {shared, elementType, std::move(layout), writable};
  }

  std::shared_ptr<detail::Storage> shared;
  Layout<int64_t> byteLayout;
  ElementType elementType;
  bool writable;
};

} // namespace ndopt

#endif // ND_RUNTIME_ARRAY_H
