// Written by scripts/derive_coefficients.py.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_MATHS_COEFFICIENTS_H
#define ND_LIB_CONVERSION_SCALARLOWERING_MATHS_COEFFICIENTS_H

#include "Floats.h"

#include <array>

namespace mlir::nd::scalar {

// clang-format off
/// exp(x) = 1 + x + x^2 P(x) for |x| <= 0.347.
inline constexpr std::array<double, 5> kExpF32 = {
    0x1.fffffe0000000p-2,
    0x1.5554b00000000p-3,
    0x1.5556740000000p-5,
    0x1.1228160000000p-7,
    0x1.6bebfe0000000p-10,
};
inline constexpr std::array<double, 10> kExpF64 = {
    0x1.0000000000005p-1,
    0x1.5555555555539p-3,
    0x1.5555555552243p-5,
    0x1.11111111190cap-7,
    0x1.6c16c17efc075p-10,
    0x1.a01a0174cbc6fp-13,
    0x1.a019a707b153bp-16,
    0x1.71de885e0f381p-19,
    0x1.28a24c739f182p-22,
    0x1.ae6baef95d772p-26,
};
inline constexpr Table kExp = {kExpF32, kExpF64};

/// log(1 + x) = x + x^2 P(x) for -0.293 <= x <= 0.415.
inline constexpr std::array<double, 9> kLogF32 = {
    -0x1.fffff80000000p-2,
    0x1.5555500000000p-2,
    -0x1.00042c0000000p-2,
    0x1.99a39c0000000p-3,
    -0x1.5425be0000000p-3,
    0x1.22777a0000000p-3,
    -0x1.0f4d4e0000000p-3,
    0x1.082a560000000p-3,
    -0x1.3770ae0000000p-4,
};
inline constexpr std::array<double, 20> kLogF64 = {
    -0x1.0000000000003p-1,
    0x1.5555555555519p-2,
    -0x1.fffffffffdc73p-3,
    0x1.99999999a1d47p-3,
    -0x1.55555556f5773p-3,
    0x1.2492492229effp-3,
    -0x1.fffffeed7ba20p-4,
    0x1.c71c71dfd096bp-4,
    -0x1.9999ca4a2631fp-4,
    0x1.745d44d7d3f93p-4,
    -0x1.55505a04e6d19p-4,
    0x1.3b0ac0dc9889ep-4,
    -0x1.24dd9be4e7859p-4,
    0x1.11d92b913cdafp-4,
    -0x1.fb5abfa565378p-5,
    0x1.cfa01e3aba792p-5,
    -0x1.d1a5f4fb4a55fp-5,
    0x1.0b8cc440df04ep-4,
    -0x1.ead7fd176ce9dp-5,
    0x1.aa6f3bf26aca4p-6,
};
inline constexpr Table kLog = {kLogF32, kLogF64};

/// 2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2) for |x| <= 0.172, precisely enough for pow.
inline constexpr std::array<double, 3> kAtanhF32 = {
    0x1.999a020000000p-2,
    0x1.2451f20000000p-2,
    0x1.dfbd5c0000000p-3,
};
inline constexpr std::array<double, 7> kAtanhF64 = {
    0x1.9999999999b3fp-2,
    0x1.2492492455fd7p-2,
    0x1.c71c72302003dp-3,
    0x1.745ce8ea59e1dp-3,
    0x1.3b1f1a6f3764bp-3,
    0x1.0f7b9161bc29ap-3,
    0x1.0e6c06e22a2d0p-3,
};
inline constexpr Table kAtanh = {kAtanhF32, kAtanhF64};

/// sin(x) = x + x^3 P(x^2) for |x| <= 0.83.
inline constexpr std::array<double, 3> kSinF32 = {
    -0x1.55553e0000000p-3,
    0x1.1104ca0000000p-7,
    -0x1.9877ca0000000p-13,
};
inline constexpr std::array<double, 6> kSinF64 = {
    -0x1.555555555553cp-3,
    0x1.111111110e517p-7,
    -0x1.a01a0199b2f8ap-13,
    0x1.71de3376bdf8ap-19,
    -0x1.ae5cdf5820cecp-26,
    0x1.5d24df270f3a7p-33,
};
inline constexpr Table kSin = {kSinF32, kSinF64};

/// cos(x) = 1 - x^2 / 2 + x^4 P(x^2) for |x| <= 0.83.
inline constexpr std::array<double, 3> kCosF32 = {
    0x1.5555460000000p-5,
    -0x1.6c098c0000000p-10,
    0x1.9930ac0000000p-16,
};
inline constexpr std::array<double, 6> kCosF64 = {
    0x1.5555555555540p-5,
    -0x1.6c16c16c13a0fp-10,
    0x1.a01a019a7bd5ap-16,
    -0x1.27e4f67f309c7p-22,
    0x1.1ee8e8e6af752p-29,
    -0x1.8f2d2925dfe82p-37,
};
inline constexpr Table kCos = {kCosF32, kCosF64};

/// asin(x) = x + x^3 P(x^2) for |x| <= 0.5.
inline constexpr std::array<double, 5> kAsinF32 = {
    0x1.5555c80000000p-3,
    0x1.3301e60000000p-4,
    0x1.747e540000000p-5,
    0x1.8c270e0000000p-6,
    0x1.596e8a0000000p-5,
};
inline constexpr std::array<double, 12> kAsinF64 = {
    0x1.5555555555391p-3,
    0x1.333333336e73bp-4,
    0x1.6db6db4281db0p-5,
    0x1.f1c72c36c7a3dp-6,
    0x1.6e89f47059cb8p-6,
    0x1.1c6bdf0a25ad0p-6,
    0x1.c6fdf12f8e984p-7,
    0x1.8ec1dcab2c93dp-7,
    0x1.abd85a27168bep-8,
    0x1.3feefaba40eacp-6,
    -0x1.09caeba8d5e3fp-6,
    0x1.056ad1ae20e10p-5,
};
inline constexpr Table kAsin = {kAsinF32, kAsinF64};

/// atan(x) = x + x^3 P(x^2) for |x| <= 1.
inline constexpr std::array<double, 9> kAtanF32 = {
    -0x1.55553e0000000p-2,
    0x1.9991fe0000000p-3,
    -0x1.2421c60000000p-3,
    0x1.c09aa00000000p-4,
    -0x1.5836440000000p-4,
    0x1.dacf360000000p-5,
    -0x1.fedb060000000p-6,
    0x1.65afc40000000p-7,
    -0x1.d63f2c0000000p-10,
};
inline constexpr std::array<double, 20> kAtanF64 = {
    -0x1.5555555555526p-2,
    0x1.9999999995567p-3,
    -0x1.249249237e91fp-3,
    0x1.c71c717fad34cp-4,
    -0x1.745d11ac9b21cp-4,
    0x1.3b136688d60c4p-4,
    -0x1.110e50b31ac5dp-4,
    0x1.e1bba1f0e8f71p-5,
    -0x1.ae5e61ebf3518p-5,
    0x1.82daa6ce22c13p-5,
    -0x1.59a390ac9babfp-5,
    0x1.2c2d985eee93fp-5,
    -0x1.e9f7e8947346fp-6,
    0x1.683a70fdffd02p-6,
    -0x1.c78bd484af74fp-7,
    0x1.d7b40d476572bp-8,
    -0x1.7a34cb3264311p-9,
    0x1.b3f4847ab2528p-11,
    -0x1.3f313bba8fe44p-13,
    0x1.bbe5fe58b7708p-17,
};
inline constexpr Table kAtan = {kAtanF32, kAtanF64};

/// sinh(x) = x + x^3 P(x^2) for |x| <= 1.
inline constexpr std::array<double, 4> kSinhF32 = {
    0x1.5555560000000p-3,
    0x1.1111340000000p-7,
    0x1.9ffe920000000p-13,
    0x1.7a15c40000000p-19,
};
inline constexpr std::array<double, 7> kSinhF64 = {
    0x1.5555555555556p-3,
    0x1.11111111110a6p-7,
    0x1.a01a01a028992p-13,
    0x1.71de3a465b92bp-19,
    0x1.ae64671aca978p-26,
    0x1.611a56374aa33p-33,
    0x1.b4c754214582fp-41,
};
inline constexpr Table kSinh = {kSinhF32, kSinhF64};

/// tanh(x) = x + x^3 P(x^2) for |x| <= 0.625.
inline constexpr std::array<double, 5> kTanhF32 = {
    -0x1.5555320000000p-2,
    0x1.1107280000000p-3,
    -0x1.b83c5e0000000p-5,
    0x1.5226a40000000p-6,
    -0x1.75e1ca0000000p-8,
};
inline constexpr std::array<double, 11> kTanhF64 = {
    -0x1.55555555554ffp-2,
    0x1.111111110ace1p-3,
    -0x1.ba1ba1b506e87p-5,
    0x1.664f477aee44ap-6,
    -0x1.226e162d55e9bp-7,
    0x1.d6cf282c046a8p-9,
    -0x1.7d68a3e58b06ap-10,
    0x1.336615204e9b6p-11,
    -0x1.df557bda84fe4p-13,
    0x1.43910875fa0c1p-14,
    -0x1.0da6c6b2e3873p-16,
};
inline constexpr Table kTanh = {kTanhF32, kTanhF64};

/// erf(x) = x + x P(x^2) for |x| <= 1.
inline constexpr std::array<double, 7> kErfF32 = {
    0x1.06eba80000000p-3,
    -0x1.81273e0000000p-2,
    0x1.ce2cf80000000p-4,
    -0x1.b7f90c0000000p-6,
    0x1.5405ac0000000p-8,
    -0x1.a3f6d80000000p-11,
    0x1.4969c00000000p-14,
};
inline constexpr std::array<double, 12> kErfF64 = {
    0x1.06eba8214db68p-3,
    -0x1.812746b0379bdp-2,
    0x1.ce2f21a040d16p-4,
    -0x1.b82ce311fa947p-6,
    0x1.565bccf92b3edp-8,
    -0x1.c02db03dd972cp-11,
    0x1.f9a2baa942a3fp-14,
    -0x1.f4ca4d745f0bap-17,
    0x1.b97fd41837061p-20,
    -0x1.5c0728bcce3e8p-23,
    0x1.d71b1d9c2802bp-27,
    -0x1.abae7a56fc0efp-31,
};
inline constexpr Table kErf = {kErfF32, kErfF64};

/// erfc(1 + x) = exp(P(x)) for x up to 3 in f32 and 5 in f64, where erf rounds to 1.
inline constexpr std::array<double, 7> kLogErfcF32 = {
    -0x1.d97fc00000000p+0,
    -0x1.51c9ac0000000p+1,
    -0x1.aface00000000p-1,
    -0x1.540ebc0000000p-5,
    0x1.44aaf60000000p-7,
    -0x1.e1f8f40000000p-10,
    0x1.8bd16e0000000p-13,
};
inline constexpr std::array<double, 18> kLogErfcF64 = {
    -0x1.d97fbf27aa2a1p+0,
    -0x1.51c9b0006c214p+1,
    -0x1.afabc11a2b6ffp-1,
    -0x1.5477f098fa1ebp-5,
    0x1.48c9d359fd2c6p-7,
    -0x1.033f55c3f82bbp-9,
    0x1.f1af0f3e02b09p-13,
    0x1.b94bd7bea9170p-16,
    -0x1.c891e2d422dffp-16,
    0x1.4541cc34f2efdp-17,
    -0x1.2157720a5cdf9p-19,
    0x1.dffee72db11b2p-23,
    0x1.96f30e311cd75p-25,
    -0x1.f360dfd616763p-26,
    0x1.f57cb127f3f59p-28,
    -0x1.2c2be72e60b57p-30,
    0x1.9f1c144dc2e63p-34,
    -0x1.0046b66622a84p-38,
};
inline constexpr Table kLogErfc = {kLogErfcF32, kLogErfcF64};

/// ln 2 in two parts; the first times any exponent is exact.
inline constexpr std::array<double, 2> kLn2F32 = {
    0x1.62e4000000000p-1,
    0x1.7f7d1c0000000p-20,
};
inline constexpr std::array<double, 2> kLn2F64 = {
    0x1.62e42fefa4000p-1,
    -0x1.8432a1b0e2634p-43,
};
inline constexpr Table kLn2 = {kLn2F32, kLn2F64};

/// 1 / ln 10 in two parts.
inline constexpr std::array<double, 2> kLog10EF32 = {
    0x1.bcb7b20000000p-2,
    -0x1.5b235e0000000p-27,
};
inline constexpr std::array<double, 2> kLog10EF64 = {
    0x1.bcb7b1526e50ep-2,
    0x1.95355baaafad3p-57,
};
inline constexpr Table kLog10E = {kLog10EF32, kLog10EF64};

/// 2 / 3 in two parts.
inline constexpr std::array<double, 2> kTwoThirdsF32 = {
    0x1.5555560000000p-1,
    -0x1.5555560000000p-26,
};
inline constexpr std::array<double, 2> kTwoThirdsF64 = {
    0x1.5555555555555p-1,
    0x1.5555555555555p-55,
};
inline constexpr Table kTwoThirds = {kTwoThirdsF32, kTwoThirdsF64};

/// pi / 2 in three parts.
inline constexpr std::array<double, 3> kHalfPiF32 = {
    0x1.921fb60000000p+0,
    -0x1.777a5c0000000p-25,
    -0x1.ee59da0000000p-50,
};
inline constexpr std::array<double, 3> kHalfPiF64 = {
    0x1.921fb54442d18p+0,
    0x1.1a62633145c07p-54,
    -0x1.f1976b7ed8fbcp-110,
};
inline constexpr Table kHalfPi = {kHalfPiF32, kHalfPiF64};

/// The binary digits of 2 / pi after the point.
inline constexpr std::array<uint32_t, 37> kTwoOverPi = {
    0xa2f9836e,
    0x4e441529,
    0xfc2757d1,
    0xf534ddc0,
    0xdb629599,
    0x3c439041,
    0xfe5163ab,
    0xdebbc561,
    0xb7246e3a,
    0x424dd2e0,
    0x06492eea,
    0x09d1921c,
    0xfe1deb1c,
    0xb129a73e,
    0xe88235f5,
    0x2ebb4484,
    0xe99c7026,
    0xb45f7e41,
    0x3991d639,
    0x835339f4,
    0x9c845f8b,
    0xbdf9283b,
    0x1ff897ff,
    0xde05980f,
    0xef2f118b,
    0x5a0a6d1f,
    0x6d367ecf,
    0x27cb09b7,
    0x4f463f66,
    0x9e5fea2d,
    0x7527bac7,
    0xebe5f17b,
    0x3d0739f7,
    0x8a5292ea,
    0x6bfb5fb1,
    0x1f8d5d08,
    0x56033046,
};

// clang-format on

} // namespace mlir::nd::scalar

#endif // ND_LIB_CONVERSION_SCALARLOWERING_MATHS_COEFFICIENTS_H
