#include "Tables.h"

#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

#include <numbers>

using namespace mlir;
using namespace mlir::nd;

LongComplex nd::getRootOfUnity(int64_t turn, int64_t whole) {
  int64_t quarters = (8 * turn + whole) / (2 * whole);
  long double angle = std::numbers::pi_v<long double> *
                      static_cast<long double>(4 * turn - quarters * whole) /
                      static_cast<long double>(2 * whole);
  LongComplex root(std::cos(angle), -std::sin(angle));
  for (quarters %= 4; quarters > 0; --quarters)
    root = {root.imag(), -root.real()};
  return root;
}

static LongComplex getChirp(int64_t position, int64_t points) {
  return getRootOfUnity(position * position % (2 * points), 2 * points);
}

/// Transforms every `step`th element of `signal` into `spectrum`. `roots` has
/// those of `step` times its size.
static void transform(const LongComplex *signal, size_t step,
                      ArrayRef<LongComplex> roots,
                      MutableArrayRef<LongComplex> spectrum) {
  if (spectrum.size() == 1) {
    spectrum[0] = *signal;
    return;
  }
  size_t radix = 2;
  while (spectrum.size() % radix != 0)
    ++radix;
  size_t part = spectrum.size() / radix;
  for (size_t j = 0; j < radix; ++j)
    transform(signal + j * step, step * radix, roots,
              spectrum.slice(j * part, part));
  std::vector<LongComplex> parts = spectrum.vec();
  for (size_t k = 0; k < spectrum.size(); ++k) {
    spectrum[k] = parts[k % part];
    for (size_t j = 1; j < radix; ++j)
      spectrum[k] +=
          parts[j * part + k % part] * roots[j * k * step % roots.size()];
  }
}

int64_t Tables::add(int64_t entries, Fill fill) {
  tables.emplace_back(entries, std::move(fill));
  return std::exchange(size, size + entries);
}

int64_t Tables::addTwiddles(const Stages &stages) {
  return add(
      stages.countPoints(), [stages](MutableArrayRef<LongComplex> table) {
        int64_t span = 1;
        for (int64_t radix : stages.radices) {
          for (int64_t entry = span; entry < span * radix; ++entry)
            table[entry] =
                getRootOfUnity((entry / span) * (entry % span), span * radix);
          span *= radix;
        }
      });
}

int64_t Tables::addChirp(int64_t points, int64_t room) {
  return add(room, [points](MutableArrayRef<LongComplex> table) {
    for (int64_t k = 0; k < points; ++k)
      table[k] = getChirp(k, points);
  });
}

int64_t Tables::addChirpSpectrum(int64_t points, int64_t length) {
  return add(length, [points, length](MutableArrayRef<LongComplex> table) {
    std::vector<LongComplex> signal(length);
    for (int64_t k = 0; k < points; ++k)
      signal[k] = signal[(length - k) % length] =
          std::conj(getChirp(k, points)) / static_cast<long double>(length);
    std::vector<LongComplex> roots(length);
    for (int64_t k = 0; k < length; ++k)
      roots[k] = getRootOfUnity(k, length);
    transform(signal.data(), 1, roots, table);
  });
}

int64_t Tables::addHalfTurns(int64_t points, int64_t room) {
  return add(room, [points](MutableArrayRef<LongComplex> table) {
    for (int64_t k = 0; k <= points; ++k)
      table[k] = getRootOfUnity(2 * k + points, 4 * points);
  });
}

template <class Float>
static DenseElementsAttr roundEntries(ArrayRef<LongComplex> entries,
                                      FloatType part) {
  std::vector<std::complex<Float>> rounded(entries.begin(), entries.end());
  return DenseElementsAttr::get(
      RankedTensorType::get(std::ssize(entries), ComplexType::get(part)),
      ArrayRef(rounded));
}

HostInt Tables::emit(ImplicitLocOpBuilder &builder, FloatType part) const {
  std::vector<LongComplex> entries(size);
  MutableArrayRef<LongComplex> rest(entries);
  for (const auto &[count, fill] : tables) {
    fill(rest.take_front(count));
    rest = rest.drop_front(count);
  }
  DenseElementsAttr value = part.isF32() ? roundEntries<float>(entries, part)
                                         : roundEntries<double>(entries, part);
  auto type = ViewType::get(builder.getContext(), {size},
                            value.getElementType(), {}, ndopt::Access::Read);
  Value view = BufferOp::create(
      builder, type, ConstantOp::create(builder, value.getType(), value));
  return {builder, AddressOp::create(builder, view).getResult()};
}
