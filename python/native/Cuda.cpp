// DLPack capsules, most of them of CUDA memory.

#include "Deferral/Deferral.h"
#include "nd/Runtime/Interop.h"
#include "nd/Runtime/Lending.h"

#include <nanobind/ndarray.h>

#include <algorithm>

namespace ndopt::python {

static nb::dlpack::dtype toDLPack(const ElementInfo &element) {
  using Code = nb::dlpack::dtype_code;
  // In the order of `ElementKind`.
  constexpr std::array kCodes{Code::Bool, Code::Int, Code::UInt, Code::Float,
                              Code::Complex};
  Code code = element.type == ElementType::BFloat16
                  ? Code::Bfloat
                  : kCodes[static_cast<size_t>(element.kind)];
  // From here on, DLPack numbers the small floats in the order that we do.
  constexpr int kFloat8E3M4 = 7;
  int number = element.type < ElementType::Float8E3M4
                   ? static_cast<int>(code)
                   : kFloat8E3M4 + static_cast<int>(element.type) -
                         static_cast<int>(ElementType::Float8E3M4);
  return {static_cast<uint8_t>(number), static_cast<uint8_t>(element.bits()),
          1};
}

static void requireWholeBytes(const ElementInfo &element) {
  if (element.bits() < 8)
    fail(ErrorKind::Type, "DLPack packs ", element.numpyName,
         ", but here each element has a byte; view it as uint8");
}

/// The strides must be whole elements.
static nb::ndarray<nb::array_api>
lend(const Array &array, std::shared_ptr<void> (*share)(const Array &),
     int deviceType, int ordinal) {
  struct Loan {
    std::shared_ptr<void> token;
    std::shared_ptr<void> pointer;
  };
  requireWholeBytes(info(array.type()));
  std::shared_ptr<void> token = deferral::noteLoan(array);
  deferral::catchUp(array, Access::ReadWrite);
  auto *loan = new Loan{std::move(token), share(array)};
  nb::capsule owner(
      loan, [](void *held) noexcept { delete static_cast<Loan *>(held); });
  const ElementInfo &element = info(array.type());
  std::vector<size_t> sizes(array.sizes().begin(), array.sizes().end());
  Array::Sizes strides = array.strides();
  for (int64_t &stride : strides)
    stride /= element.bytes;
  return {loan->pointer.get(), sizes.size(),      sizes.data(), owner,
          strides.data(),      toDLPack(element), deviceType,   ordinal};
}

static nb::ndarray<nb::array_api> lendAsCuda(const Array &array, bool waits) {
  return lend(array, waits ? lendToCuda : promiseToCuda,
              nb::device::cuda::value,
              findCudaOrdinal(*array.device()).value_or(0));
}

/// Its device must be in SYCL's default context, and have finished with it.
static nb::ndarray<nb::array_api> lendAsSycl(const Array &array, int ordinal) {
  auto share = [](const Array &lent) -> std::shared_ptr<void> {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto *first = reinterpret_cast<void *>(lent.address());
    return {std::make_shared<Array>(lent), first};
  };
  return lend(array, share, nb::device::oneapi::value, ordinal);
}

static nb::object copy(DeviceHandle device, const nb::ndarray<nb::ro> &source) {
  const auto *element =
      std::ranges::find(kElementTypes, source.dtype(), toDLPack);
  if (element == kElementTypes.end())
    fail(ErrorKind::Type, "arrays cannot hold DLPack's type ",
         +source.dtype().code, " of ", +source.dtype().bits, " bits");
  requireWholeBytes(*element);
  Array::Sizes sizes;
  Array::Sizes strides;
  for (size_t axis = 0; axis < source.ndim(); ++axis) {
    sizes.push_back(static_cast<int64_t>(source.shape(axis)));
    strides.push_back(source.stride(axis) * element->bytes);
  }
  deferral::makeRoom();
  return toPython(copyFromCuda(device.open(), source.data(), element->type,
                               sizes, strides));
}

/// Only capsules of DLPack 1.0 and later have flags.
static nb::capsule markCopied(nb::capsule capsule) {
  struct Header {
    std::array<uint32_t, 2> version;
    void *context;
    void *deleter;
    uint64_t flags;
  };
  constexpr uint64_t kIsCopied = 2;
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0)
    static_cast<Header *>(capsule.data())->flags |= kIsCopied;
  return capsule;
}

void bindCuda(nb::module_ &module) {
  module.def("mark_copied", markCopied);
  module.def("cuda_ordinal", [](DeviceHandle device) {
    return findCudaOrdinal(device.open());
  });
  module.def("lend_to_cuda", lendAsCuda, nb::arg(), nb::arg("waits") = true,
             nb::rv_policy::reference);
  module.def("lend_to_sycl", lendAsSycl, nb::rv_policy::reference);
  module.def("copy_from_cuda", copy);
}

} // namespace ndopt::python
