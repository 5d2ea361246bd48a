#include "Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;

Words nd::convert(KernelBuilder &builder, const Words &words, Type from,
                  Type to) {
  if (from == to)
    return words;
  return builder.call(StringRef(elementInfo(from).numpyName) + "_to_" +
                          elementInfo(to).numpyName,
                      builder.i32(words), [&](ArrayRef<DeviceInt> bits) {
                        return builder.toWords(createElementwise(
                            builder, builder.getLoc(), "cast",
                            builder.fromWords(bits, from), to));
                      });
}

Words nd::multiplyAdd(KernelBuilder &builder, Type type, const Words &state,
                      const Words &a, const Words &b) {
  return builder.call(
      "multiply_add_" + StringRef(elementInfo(type).numpyName),
      builder.i32(concatenate({state, a, b})), [&](ArrayRef<DeviceInt> words) {
        auto complex = dyn_cast<ComplexType>(type);
        Type real = complex ? complex.getElementType() : type;
        SmallVector<Value> v;
        for (size_t size = wordCount(real); !words.empty();
             words = words.drop_front(size))
          v.push_back(builder.fromWords(words.take_front(size), real));
        auto add = [&](Value total, Value x, Value y) -> Value {
          // Under a declared rounding mode, drivers fuse only what is written
          // so.
          return math::FmaOp::create(builder, x, y, total,
                                     arith::FastMathFlags::contract);
        };
        if (!complex)
          return builder.toWords(add(v[0], v[1], v[2]));
        Value re = add(add(v[0], v[2], v[4]),
                       arith::NegFOp::create(builder, v[3],
                                             arith::FastMathFlags::contract),
                       v[5]);
        Value im = add(add(v[1], v[2], v[5]), v[3], v[4]);
        return concatenate({builder.toWords(re), builder.toWords(im)});
      });
}

DeviceInt nd::isNaN(KernelBuilder &builder, Type type,
                    ArrayRef<DeviceInt> words) {
  auto test = [&](ArrayRef<DeviceInt> bits) {
    return builder.toWords(createElementwise(builder, builder.getLoc(), "isnan",
                                             builder.fromWords(bits, type)));
  };
  return builder
             .call("is_nan_" + StringRef(elementInfo(type).numpyName),
                   builder.i32(words), test)
             .front() != 0;
}
