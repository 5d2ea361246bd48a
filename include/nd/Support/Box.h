// The geometry of the box schedule, which a plan works out at launch. Stored
// kernels read these fields, so their order and meaning may never change; how
// the box is chosen may.

#ifndef ND_SUPPORT_BOX_H
#define ND_SUPPORT_BOX_H

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace ndopt {

/// What a kernel of the box schedule fixes when it is compiled.
struct BoxShape {
  static constexpr size_t kMaxRank = 8;
  static constexpr size_t kMaxAxes = 4;
  static constexpr size_t kMaxSources = 4;
  static constexpr int kVectorBytes = 16;
  /// No array's part of a box spans more.
  static constexpr int64_t kFarthestByte = int64_t{1} << 30;
  /// Threads in a workgroup, bytes of local memory, the bytes that starting a
  /// run is worth in a source and in the destination, the most trips of a
  /// thread, and the most vectors that it copies of one image.
  static constexpr size_t kSettings = 6;

  /// Nothing if no box has that many operands.
  static std::optional<BoxShape> of(size_t rank, size_t operands);

  size_t axes() const { return std::min(rank, kMaxAxes); }
  size_t results() const;

  size_t rank;
  size_t sources;
};

/// A workgroup covers a box: a range of each of a few axes. It first copies
/// an *image* of each source into local memory, with aligned vectors: runs of
/// memory as they are, gaps included, set closer together. Each byte keeps its
/// place in its word.
///
/// Each thread then computes one word of the destination, or one wider element,
/// and repeats that for some trips along the axis `loopAxis`.
///
/// Strides and offsets are in bytes.
template <class T>
struct Box {
  /// `n / value` is `n * reciprocal >> 31`.
  struct Divisor {
    T value{}, reciprocal{};
  };

  /// An address, and what each axis of the grid of boxes adds to it.
  struct Walk {
    T origin{};
    std::array<T, BoxShape::kMaxRank> steps{};
  };

  struct Image {
    /// Runs that lie `stride` apart in memory and `pitch` in the image.
    struct Rows {
      Divisor count;
      T stride{}, pitch{};
    };

    /// Of its lowest byte. Boxes may overhang, so only bytes from `begin` up to
    /// `end` may be read.
    Walk walk;
    T begin{}, end{};
    T runBytes{}, vectors{};
    Divisor vectorsPerRun;
    /// Vectors that a thread copies.
    T rounds{};
    T rowAxes{};
    std::array<Rows, BoxShape::kMaxAxes> rows{};
    /// In local memory: the word that holds its lowest byte, how far past that
    /// byte the box's first element is, what a trip adds to a word's number,
    /// and the stride of each axis of the box.
    T base{}, corner{}, tripWords{};
    std::array<T, BoxShape::kMaxAxes> strides{};
  };

  struct Axis {
    /// The indices that threads cover in one trip; `extent` but for the loop's.
    Divisor covered;
    T extent{}, destinationStride{}, size{}, gridAxis{};
  };

  /// Whether there is a box at all.
  T exists{};
  /// Boxes along each axis of the grid, fastest first.
  std::array<T, BoxShape::kMaxRank> counts{};
  T usedAxes{}, loopAxis{};
  std::array<Image, BoxShape::kMaxSources> images{};
  Walk destination;
  std::array<Axis, BoxShape::kMaxAxes> axes{};
  /// One trip covers `runs` runs of the destination, of `runLength` elements.
  T runs{}, runLength{};
  Divisor threadsPerRun;

  /// Shows `visitor` each result in turn: one for the host alone, a constant of
  /// the pipeline, a 64-bit parameter, or a parameter of two 32-bit halves.
  template <class Visitor>
  void visit(const BoxShape &shape, Visitor &&visitor) {
    auto divisor = [&](Divisor &d) { visitor.halves(d.value, d.reciprocal); };
    auto walk = [&](Walk &w) {
      visitor.wide(w.origin);
      for (T &step : std::span(w.steps).first(shape.rank))
        visitor.wide(step);
    };
    visitor.host(exists);
    for (T &count : std::span(counts).first(shape.rank))
      visitor.host(count);
    visitor.constant(usedAxes);
    visitor.constant(loopAxis);
    walk(destination);
    visitor.halves(runs, runLength);
    divisor(threadsPerRun);
    for (Axis &axis : std::span(axes).first(shape.axes())) {
      divisor(axis.covered);
      visitor.halves(axis.extent, axis.destinationStride);
      visitor.wide(axis.size);
      visitor.constant(axis.gridAxis);
    }
    for (Image &image : std::span(images).first(shape.sources)) {
      walk(image.walk);
      visitor.wide(image.begin);
      visitor.wide(image.end);
      visitor.halves(image.runBytes, image.vectors);
      divisor(image.vectorsPerRun);
      visitor.halves(image.base, image.corner);
      visitor.wide(image.tripWords);
      visitor.constant(image.rounds);
      visitor.constant(image.rowAxes);
      for (auto &rows : std::span(image.rows).first(shape.axes())) {
        divisor(rows.count);
        visitor.halves(rows.stride, rows.pitch);
      }
      for (size_t k = 0; k < shape.axes(); k += 2)
        visitor.halves(image.strides[k], image.strides[k + 1]);
    }
  }
};

/// Fills `results` with the fields of a `Box`, or with zeros.
///
/// `operands` are the settings, the sizes of a coalesced nest, and then each
/// array's address, element bytes and strides, the destination's first.
void chooseBox(const BoxShape &shape, std::span<const int64_t> operands,
               std::span<int64_t> results);

} // namespace ndopt

#endif // ND_SUPPORT_BOX_H
