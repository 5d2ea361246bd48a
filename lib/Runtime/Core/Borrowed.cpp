// Arrays from an application's own memory and images, whatever their API.

#include "Geometry.h"
#include "State.h"

namespace ndopt::detail {
namespace {

/// Keeps an application's memory until the device has finished with it.
struct Loan {
  Loan(Device device, std::unique_ptr<Block> block, std::shared_ptr<void> owner)
      : device(std::move(device)), owner(std::move(owner)),
        block(std::move(block)) {}
  ~Loan() {
    if (!driverIsUsable()) {
      static_cast<void>(block.release());
      return;
    }
    try {
      if (owner)
        device.state().queue.finish();
    } catch (const Error &) {
      // The device is lost, which its next use reports.
      return;
    }
  }

  Device device;
  std::shared_ptr<void> owner;
  std::unique_ptr<Block> block;
};

void copyImage(const Image &image, const Array &array, bool toImage) {
  const Block &block = *array.storage().lease.block;
  Queue::Recorder recorder(array.device()->state().queue);
  recorder.copyImage(image, block, array.address(),
                     array.count() * elementBytes(array), toImage);
  markUsed(array, recorder.ticket(), !toImage);
}

} // namespace

Array wrapBlock(const Device &device, std::unique_ptr<Block> block,
                std::shared_ptr<void> owner) {
  int64_t bytes = block->bytes;
  auto storage = std::make_shared<Storage>(
      device, Lease({block.get(), block->address, bytes}), bytes);
  storage->owner =
      std::make_shared<Loan>(device, std::move(block), std::move(owner));
  return {std::move(storage), ElementType::UInt8, {0, {bytes}, {1}}};
}

void Image::refuseFormat(std::string_view name) {
  fail(ErrorKind::Type, "the image's format is ", name,
       ", but must have 1, 2 or 4 channels of 8 bits, half or float");
}

Array readImage(const Device &device, const Image &image) {
  Array array = Array::allocate(device, image.type, image.sizes);
  copyImage(image, array, /*toImage=*/false);
  return array;
}

void writeImage(const Device &device, const Array &array, const Image &image) {
  if (array.type() != image.type)
    fail(ErrorKind::Type, "cannot copy ", info(array.type()).numpyName,
         " to an image of ", info(image.type).numpyName);
  if (array.sizes() != image.sizes)
    fail(ErrorKind::Value, "cannot copy shape ", formatTuple(array.sizes()),
         " to an image of shape ", formatTuple(image.sizes));
  // Drivers take only packed pixels, at an aligned place in a whole allocation.
  constexpr int64_t kWidestPixel = 16;
  bool isInPlace = array.device() && *array.device() == device &&
                   !array.storage().owner && array.isRowMajor() &&
                   array.address() % kWidestPixel == 0;
  Array pixels = isInPlace ? array : array.toDevice(device);
  // An image cannot carry a fault, so this is the last chance to report one.
  device.state().faults.requireSound(pixels);
  copyImage(image, pixels, /*toImage=*/true);
}

} // namespace ndopt::detail
