#include "nd/Format/Module.h"

#include "nd/Support/Error.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace ndopt {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic = {'\x89', 'N',  'D',    'M',
                                        '\r',   '\n', '\x1a', '\n'};

struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kFormatVersion;
  uint64_t payloadBytes = 0;
  uint64_t payloadChecksum = 0;
};

void requireWellFormed(bool condition) {
  if (!condition)
    fail(ErrorKind::Value, "the module is damaged: its tables are malformed");
}

template <class T>
size_t bytesOf(const flatbuffers::Vector<T> *vector) {
  if (!vector || vector->size() == 0)
    return 0;
  // FlatBuffers' verifier checks only that the length is aligned.
  if constexpr (std::is_arithmetic_v<T>)
    requireWellFormed(std::bit_cast<uintptr_t>(vector->Data()) % alignof(T) ==
                      0);
  return vector->size() * sizeof(T);
}

template <class T>
size_t unpackedBytes(const flatbuffers::Vector<flatbuffers::Offset<T>> *items);

size_t unpackedBytes(const flatbuffers::String &text) { return text.size(); }

size_t unpackedBytes(const schema::Kernel &kernel) {
  return bytesOf(kernel.name()) + bytesOf(kernel.spirv()) +
         unpackedBytes(kernel.features()) + bytesOf(kernel.fallbacks()) +
         bytesOf(kernel.fallback_spirv()) +
         unpackedBytes(kernel.fallback_features());
}

size_t unpackedBytes(const schema::Constant &constant) {
  return bytesOf(constant.bytes());
}

size_t unpackedBytes(const schema::Value &value) {
  return bytesOf(value.sizes()) + bytesOf(value.strides()) +
         bytesOf(value.location());
}

size_t unpackedBytes(const schema::Step &step) {
  return bytesOf(step.operands()) + bytesOf(step.results());
}

size_t unpackedBytes(const schema::Function &function) {
  return bytesOf(function.name()) + unpackedBytes(function.arguments()) +
         unpackedBytes(function.results()) + bytesOf(function.registers()) +
         unpackedBytes(function.steps()) + unpackedBytes(function.messages());
}

/// Exceeds the payload's size only if parts are referred to more than once,
/// which would let a small file unpack to any size.
template <class T>
size_t unpackedBytes(const flatbuffers::Vector<flatbuffers::Offset<T>> *items) {
  size_t total = bytesOf(items);
  if (items)
    for (const T *item : *items)
      total += unpackedBytes(*item);
  return total;
}

void verifyTables(std::span<const std::byte> payload) {
  requireWellFormed(payload.size() < FLATBUFFERS_MAX_BUFFER_SIZE);
  constexpr unsigned kMaxDepth = 8;
  flatbuffers::Verifier verifier(
      reinterpret_cast<const uint8_t *>(payload.data()), payload.size(),
      kMaxDepth, payload.size());
  requireWellFormed(schema::VerifyModuleBuffer(verifier));
  const schema::Module *module = schema::GetModule(payload.data());
  requireWellFormed(unpackedBytes(module->kernels()) +
                        unpackedBytes(module->constants()) +
                        unpackedBytes(module->functions()) <=
                    payload.size());
}

} // namespace

Bytes serializeModule(const schema::ModuleT &module) {
  // Room for everything at once, so that large constants are copied only once.
  size_t bytes = size_t{1} << 16;
  for (const auto &constant : module.constants)
    bytes += constant->bytes.size() + 64;
  for (const auto &kernel : module.kernels)
    bytes += (kernel->spirv.size() + kernel->fallback_spirv.size()) *
                 sizeof(uint32_t) +
             1024 * (1 + kernel->fallbacks.size());
  for (const auto &function : module.functions)
    bytes += function->steps.size() * 256;
  if (bytes > FLATBUFFERS_MAX_BUFFER_SIZE / 16 * 15)
    fail(ErrorKind::Value,
         "a module file holds less than 2 GiB, but this one needs ", bytes,
         " bytes; pass large constants as arguments");

  auto builder = std::make_shared<flatbuffers::FlatBufferBuilder>(bytes);
  schema::FinishModuleBuffer(*builder, schema::Module::Pack(*builder, &module));
  auto contents = [&] {
    return std::as_writable_bytes(
        std::span(builder->GetBufferPointer(), builder->GetSize()));
  };
  Header header{.payloadBytes = contents().size(),
                .payloadChecksum = checksum(contents())};
  // The builder grows towards the front.
  builder->PushBytes(reinterpret_cast<const uint8_t *>(&header),
                     sizeof(header));
  return {contents(), builder};
}

bool isModule(std::span<const std::byte> bytes) {
  return bytes.size() >= kMagic.size() &&
         std::memcmp(bytes.data(), kMagic.data(), kMagic.size()) == 0;
}

schema::ModuleT parseModule(std::span<const std::byte> bytes) {
  if (!isModule(bytes))
    fail(ErrorKind::Value, "not a compiled module (.ndm)");
  Header header;
  if (bytes.size() < sizeof(header))
    fail(ErrorKind::Value, "the module is damaged: its header is truncated");
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version > kFormatVersion)
    fail(ErrorKind::Value, "the module has format version ", header.version,
         ", newer than this runtime's ", kFormatVersion);
  std::span<const std::byte> payload = bytes.subspan(sizeof(header));
  if (header.payloadBytes != payload.size())
    fail(ErrorKind::Value, "the module is damaged: expected ",
         header.payloadBytes, " bytes after its header, but found ",
         payload.size());
  if (header.version == 0 || header.payloadChecksum != checksum(payload))
    fail(ErrorKind::Value,
         "the module is damaged: its checksum does not match");

  Bytes aligned;
  if (std::bit_cast<uintptr_t>(payload.data()) % alignof(int64_t) != 0) {
    aligned = Bytes::allocate(payload.size());
    std::ranges::copy(payload, aligned.data.begin());
    payload = aligned.data;
  }
  verifyTables(payload);
  schema::ModuleT module;
  schema::GetModule(payload.data())->UnPackTo(&module);
  validateModule(module);
  return module;
}

} // namespace ndopt
