#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_TABLES_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_TABLES_H

#include "Codegen/Builder/Integers.h"
#include "Radices.h"

#include <complex>

namespace mlir::nd {

/// Precise enough to round to f64.
using LongComplex = std::complex<long double>;

/// exp(-2 pi i `turn` / `whole`), exact at multiples of a right angle.
LongComplex getRootOfUnity(int64_t turn, int64_t whole);

/// Complex constants that a kernel reads from memory. Each method adds a table
/// and gives the number of its first entry; only `emit` computes any.
class Tables {
public:
  /// For a stage of radix r whose predecessors multiply to s, entry j s + k is
  /// the (j k)th root of r s, for j from 1 to r - 1 and k below s.
  int64_t addTwiddles(const Stages &stages);
  /// Entry k is exp(-pi i k^2 / `points`), and the table has `room` entries.
  int64_t addChirp(int64_t points, int64_t room);
  /// The transform of the chirp's conjugate, wrapped around `length` places,
  /// over `length`.
  int64_t addChirpSpectrum(int64_t points, int64_t length);
  /// Entry k, up to `points`, is -i exp(-pi i k / `points`).
  int64_t addHalfTurns(int64_t points, int64_t room);

  /// Puts them in a constant of the launcher, and gives its address.
  HostInt emit(ImplicitLocOpBuilder &builder, FloatType part) const;

private:
  using Fill = std::function<void(MutableArrayRef<LongComplex>)>;
  int64_t add(int64_t entries, Fill fill);

  int64_t size = 0;
  SmallVector<std::pair<int64_t, Fill>> tables;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_TABLES_H
