// Deferred execution. An eager operation is checked and recorded, and gives
// placeholders for its results. docs/deferral.md has the rules.
//
// Whatever else reads or writes the elements of an array must call `catchUp`
// first. All of this runs under the interpreter's lock, and may release it.

#ifndef ND_PYTHON_DEFERRAL_DEFERRAL_H
#define ND_PYTHON_DEFERRAL_DEFERRAL_H

#include "Call.h"
#include "Deferrable.h"

namespace ndopt::python::deferral {

/// Gives false, having recorded nothing, if the call must run at once. Throws
/// what the call would.
bool tryRecord(const DeferrableRef &operation, const Call &call,
               std::span<const Argument> arguments,
               llvm::SmallVectorImpl<nb::object> &results);

/// Queues the recorded work that must come before such a use of the array.
void catchUp(const Array &array, Access access);
/// Likewise for each argument of a call, and then makes room.
void catchUp(const Function &function, std::span<const Argument> arguments);

/// Precedes an allocation. Queues any record that alone keeps much memory.
void makeRoom();

/// Says that another library may use the array's memory for as long as the
/// token lives. No operation on it is deferred meanwhile.
std::shared_ptr<void> noteLoan(const Array &array);

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_DEFERRAL_H
