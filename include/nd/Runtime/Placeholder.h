// Arrays that exist before their memory does, for Python's deferred execution.
// This header is not installed.

#ifndef ND_RUNTIME_PLACEHOLDER_H
#define ND_RUNTIME_PLACEHOLDER_H

#include "nd/Runtime/Array.h"

namespace ndopt {

/// A row-major array at a made-up address, which no other has. Until it is
/// filled, it and its views serve only for `Function::foresee`.
Array makePlaceholder(const Device &device, ElementType type,
                      const Array::Sizes &sizes);

/// Gives a whole placeholder, and so each view of it, the memory of a call's
/// `result`, of which there is no other view.
void fillPlaceholder(const Array &placeholder, Array result);

/// Of all the memory that `array` views a part of.
int64_t countStorageBytes(const Array &array);

/// Whether it is in memory of `device`'s own, where kernels can use it.
bool isUsableInPlace(const Array &array, const Device &device);

/// Whether its memory may hold elements that depend on a fault. Does not wait.
bool isSuspect(const Array &array);
/// Whether its elements do. Waits until that is known.
bool isSpoiled(const Array &array);

/// The most bytes that the device's arrays can hold.
int64_t findCapacity(const Device &device);

/// Throws if the device is lost, or this process may not use it.
void requireUsable(const Device &device);

} // namespace ndopt

#endif // ND_RUNTIME_PLACEHOLDER_H
