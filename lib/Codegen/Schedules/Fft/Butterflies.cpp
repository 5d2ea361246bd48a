#include "Butterflies.h"

#include "Tables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>
#include <numeric>

using namespace mlir;
using namespace mlir::nd;

namespace {

constexpr int64_t kSignBit = INT32_MIN;

struct Complex {
  Value re, im;
};
using Signal = SmallVector<Complex, 16>;

/// Emits formulas on floats, in the body of a function.
class Formulas {
public:
  Formulas(KernelBuilder &builder, FloatType part)
      : builder(builder), part(part) {}

  Value constant(long double x) {
    return arith::ConstantOp::create(
        builder, builder.getFloatAttr(part, static_cast<double>(x)));
  }
  Value add(Value a, Value b) { return arith::AddFOp::create(builder, a, b); }
  Value sub(Value a, Value b) { return arith::SubFOp::create(builder, a, b); }
  Value mul(Value a, Value b) { return arith::MulFOp::create(builder, a, b); }
  Value negate(Value a) {
    return arith::NegFOp::create(builder, a, arith::FastMathFlags::contract);
  }
  /// Under a declared rounding mode, drivers fuse only what is written so.
  Value fma(Value a, Value b, Value c) {
    return math::FmaOp::create(builder, a, b, c,
                               arith::FastMathFlags::contract);
  }

  Complex add(Complex a, Complex b) {
    return {add(a.re, b.re), add(a.im, b.im)};
  }
  Complex sub(Complex a, Complex b) {
    return {sub(a.re, b.re), sub(a.im, b.im)};
  }
  Complex mul(Complex a, Complex b) {
    return {fma(a.re, b.re, negate(mul(a.im, b.im))),
            fma(a.re, b.im, mul(a.im, b.re))};
  }
  Complex scale(Complex z, long double factor) {
    if (factor == 1)
      return z;
    Value x = constant(factor);
    return {mul(z.re, x), mul(z.im, x)};
  }
  Complex addMultiple(Complex sum, Complex z, long double factor) {
    Value x = constant(factor);
    return {fma(z.re, x, sum.re), fma(z.im, x, sum.im)};
  }

  /// The first `terms` of the sum of (-`square`)^k / (2 k + `first`)!, from 1.
  Value sumSeries(Value square, int first, int terms);
  Signal transform(const Signal &x);

  Signal fromWords(ArrayRef<DeviceInt> words);
  Words toWords(ArrayRef<Complex> signal);

private:
  Complex rotate(Complex z, int64_t turn, int64_t whole);
  Signal transformOddPrime(const Signal &x);
  Signal transformInParts(const Signal &x, size_t parts);

  KernelBuilder &builder;
  FloatType part;
};

} // namespace

Signal Formulas::fromWords(ArrayRef<DeviceInt> words) {
  size_t size = part.getWidth() / 32;
  Signal signal;
  for (; !words.empty(); words = words.drop_front(2 * size))
    signal.push_back({builder.fromWords(words.take_front(size), part),
                      builder.fromWords(words.slice(size, size), part)});
  return signal;
}

Words Formulas::toWords(ArrayRef<Complex> signal) {
  Words words;
  for (Complex z : signal)
    words.append(concatenate({builder.toWords(z.re), builder.toWords(z.im)}));
  return words;
}

Value Formulas::sumSeries(Value square, int first, int terms) {
  SmallVector<long double> coefficients{1};
  for (int n = first + 2; std::ssize(coefficients) <= terms; n += 2)
    coefficients.push_back(-coefficients.back() / (n * (n - 1)));
  Value sum = constant(coefficients.back());
  for (int k = terms - 1; k > 0; --k)
    sum = fma(sum, square, constant(coefficients[k]));
  return sum;
}

/// `z` times the `turn`th root of `whole`.
Complex Formulas::rotate(Complex z, int64_t turn, int64_t whole) {
  if (4 * turn % whole != 0) {
    LongComplex root = getRootOfUnity(turn, whole);
    return mul(z, {constant(root.real()), constant(root.imag())});
  }
  for (int64_t quarters = 4 * turn / whole; quarters > 0; --quarters)
    z = {z.im, negate(z.re)};
  return z;
}

/// Points j and n - j meet the same cosines, and opposite sines.
Signal Formulas::transformOddPrime(const Signal &x) {
  int64_t n = std::ssize(x);
  Signal sums;
  Signal differences;
  Signal result(n, x[0]);
  for (int64_t j = 1; 2 * j < n; ++j) {
    sums.push_back(add(x[j], x[n - j]));
    differences.push_back(sub(x[j], x[n - j]));
    result[0] = add(result[0], sums.back());
  }
  for (int64_t k = 1; 2 * k < n; ++k) {
    Complex even = x[0];
    Complex odd;
    for (int64_t j = 1; 2 * j < n; ++j) {
      LongComplex root = getRootOfUnity(j * k % n, n);
      even = addMultiple(even, sums[j - 1], root.real());
      odd = j == 1 ? scale(differences[0], root.imag())
                   : addMultiple(odd, differences[j - 1], root.imag());
    }
    result[k] = {sub(even.re, odd.im), add(even.im, odd.re)};
    result[n - k] = {add(even.re, odd.im), sub(even.im, odd.re)};
  }
  return result;
}

/// Transforms each of `parts` interleaved signals, and then across them. If the
/// two lengths have no common factor, Good's numbering needs no twiddles.
Signal Formulas::transformInParts(const Signal &x, size_t parts) {
  size_t n = x.size();
  size_t length = n / parts;
  bool areCoprime = std::gcd(parts, length) == 1;
  std::vector<Signal> across(length);
  for (size_t p = 0; p < parts; ++p) {
    Signal own;
    for (size_t j = 0; j < length; ++j)
      own.push_back(x[(j * parts + (areCoprime ? p * length : p)) % n]);
    for (auto [k, z] : llvm::enumerate(transform(own)))
      across[k].push_back(
          areCoprime ? z
                     : rotate(z, static_cast<int64_t>(p * k), std::ssize(x)));
  }
  for (Signal &signal : across)
    signal = transform(signal);
  Signal result;
  for (size_t k = 0; k < n; ++k)
    result.push_back(across[k % length][areCoprime ? k % parts : k / length]);
  return result;
}

Signal Formulas::transform(const Signal &x) {
  size_t n = x.size();
  if (n == 1)
    return x;
  if (n == 2)
    return {add(x[0], x[1]), sub(x[0], x[1])};
  size_t prime = 2;
  while (n % prime != 0)
    ++prime;
  if (prime == n)
    return transformOddPrime(x);
  size_t power = prime;
  while (n % (power * prime) == 0)
    power *= prime;
  if (power != n)
    return transformInParts(x, power);
  return transformInParts(x, n % 16 == 0 ? 4 : prime);
}

/// Calls a function of complex numbers, which `formula` defines the first time.
static Words
callFormula(KernelBuilder &builder, FloatType part, const Twine &name,
            ArrayRef<Words> arguments,
            function_ref<Signal(Formulas &, const Signal &)> formula) {
  return builder.call(name, builder.i32(concatenate(arguments)),
                      [&](ArrayRef<DeviceInt> words) {
                        Formulas f(builder, part);
                        return f.toWords(formula(f, f.fromWords(words)));
                      });
}

static std::string nameOf(double factor) {
  return llvm::utohexstr(llvm::bit_cast<uint64_t>(factor));
}

Words Butterflies::realPart(const Words &z) const {
  return Words(ArrayRef(z).take_front(words / 2));
}

Words Butterflies::fromReal(const Words &x) const {
  return concatenate({x, Words(words / 2, 0)});
}

Words Butterflies::conjugate(Words z) const {
  z.back() = z.back() ^ kSignBit;
  return z;
}

Words Butterflies::swapIf(bool holds, const Words &z) const {
  if (!holds)
    return z;
  return concatenate({Words(ArrayRef(z).take_back(words / 2)), realPart(z)});
}

Words Butterflies::multiply(const Words &a, const Words &b) const {
  return callFormula(
      builder, part, "fft_multiply", {a, b},
      [](Formulas &f, const Signal &x) { return Signal{f.mul(x[0], x[1])}; });
}

Words Butterflies::addScaled(const Words &a, const Words &b,
                             double factor) const {
  return callFormula(builder, part, "fft_add_" + nameOf(factor), {a, b},
                     [&](Formulas &f, const Signal &x) {
                       return Signal{f.scale(f.add(x[0], x[1]), factor)};
                     });
}

Words Butterflies::untangle(const Words &a, const Words &b, const Words &w,
                            double factor) const {
  return callFormula(
      builder, part, "fft_untangle_" + nameOf(factor), {a, b, w},
      [&](Formulas &f, const Signal &x) {
        Complex sum = f.add(x[0], x[1]);
        auto [re, im] = f.sub(x[0], x[1]);
        Complex result{f.fma(re, x[2].re, f.fma(f.negate(im), x[2].im, sum.re)),
                       f.fma(re, x[2].im, f.fma(im, x[2].re, sum.im))};
        return Signal{f.scale(result, factor)};
      });
}

Points Butterflies::transform(ArrayRef<Words> points) const {
  Words all = callFormula(
      builder, part, "fft_butterfly_" + Twine(points.size()), points,
      [](Formulas &f, const Signal &x) { return f.transform(x); });
  Points result;
  for (size_t k = 0; k < points.size(); ++k)
    result.emplace_back(ArrayRef(all).slice(k * words, words));
  return result;
}

/// Whole right angles are taken off in integers, so that only what is left, at
/// most about an eighth of a turn, is rounded.
Words Butterflies::computeRoot(const DeviceInt &turn, int64_t whole) const {
  auto define = [&](ArrayRef<DeviceInt> arguments) {
    // The turn's leading bits are enough to find the nearest right angle.
    constexpr int kLeadingBits = 14;
    constexpr int kFractionBits = 26;
    int64_t shift =
        std::max<int64_t>(int64_t{llvm::Log2_64(whole)} - kLeadingBits, 0);
    int64_t slope = (int64_t{4} << (shift + kFractionBits)) / whole;
    DeviceInt quarters =
        ((arguments[0] >> shift) * slope + (1 << (kFractionBits - 1))) >>
        kFractionBits;
    Formulas f(builder, part);
    Value rest = arith::SIToFPOp::create(
        builder, part, builder.i32(quarters * whole - arguments[0] * 4));
    // Rounding the unit of angle would bias every root alike.
    long double unit =
        std::numbers::pi_v<long double> / static_cast<long double>(2 * whole);
    long double high =
        part.isF32() ? static_cast<float>(unit) : static_cast<double>(unit);
    Value angle =
        f.fma(rest, f.constant(high), f.mul(rest, f.constant(unit - high)));
    Value square = f.mul(angle, angle);
    Value cosine = f.fma(f.sumSeries(square, 0, part.isF32() ? 5 : 8), square,
                         f.constant(1));
    Value sine = f.fma(f.sumSeries(square, 1, part.isF32() ? 4 : 8),
                       f.mul(angle, square), angle);
    Words root = f.toWords(Complex{cosine, sine});
    root =
        selectWords((quarters & 1) != 0, conjugate(swapIf(true, root)), root);
    for (size_t top : {words / 2 - 1, words - 1})
      root[top] = root[top] ^ ((quarters & 2) << 30);
    return root;
  };
  return builder.call("fft_root_" + Twine(whole), builder.i32(turn), define);
}

Words Butterflies::read(const DeviceInt &address, const DeviceInt &base,
                        int64_t offset) const {
  return builder.read(address + builder.widen(base) * bytes() +
                          offset * bytes(),
                      bytes(), bytes());
}
