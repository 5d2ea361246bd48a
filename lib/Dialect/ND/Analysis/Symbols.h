// Integers known only at launch, in a normal form, so that equal sizes and
// strides can be recognised by comparing them.

#ifndef ND_LIB_DIALECT_ND_ANALYSIS_SYMBOLS_H
#define ND_LIB_DIALECT_ND_ANALYSIS_SYMBOLS_H

#include "nd/Dialect/ND/IR/IntExpr.h"

#include <compare>
#include <deque>
#include <map>

namespace mlir::nd {

class Symbols;
struct Polynomial;

/// A constant plus a polynomial over atoms. `==` says that two are known to be
/// equal; if it is false, they may still be equal at launch.
class Sym {
public:
  Sym(int64_t constant = 0) : constant(constant) {}

  std::optional<int64_t> getConstant() const {
    return terms ? std::nullopt : std::optional(constant);
  }
  /// The quotient, if dividing each term leaves no remainder.
  std::optional<Sym> divideExactly(Sym divisor) const;

  friend auto operator<=>(const Sym &, const Sym &) = default;
  friend Sym operator+(Sym a, Sym b);
  friend Sym operator*(Sym a, Sym b);
  friend Sym operator-(Sym a, Sym b);

private:
  friend class Symbols;
  int64_t constant;
  const Polynomial *terms = nullptr;
};

struct Term {
  /// Indices of atoms, ascending, repeated for powers.
  SmallVector<unsigned, 4> atoms;
  int64_t factor;

  bool operator<(const Term &other) const {
    return std::tie(atoms, factor) < std::tie(other.atoms, other.factor);
  }
};
using Terms = SmallVector<Term, 4>;

struct Polynomial {
  Symbols *owner;
  const Terms *terms;
  unsigned serial;
};

/// Owns the symbols of one function, and what is known about them.
class Symbols {
public:
  enum class Operator : uint8_t {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Select
  };
  /// What a source atom takes from a value: the value itself, or else the size,
  /// stride or address of an argument.
  enum class Source : uint8_t { Itself, Size, Stride, Address };

  explicit Symbols(Location loc) : builder(loc, loc.getContext()) {}

  Sym get(Source source, Value value, int64_t axis = 0);
  /// Conditions count as 0 or 1.
  Sym apply(Operator op, Sym a, Sym b, Sym c = 0);

  /// Learns what it can from a condition that has been checked.
  void assume(Sym condition);
  /// Rewrites `x` with the equalities learned since it was made.
  Sym simplify(Sym x);
  /// Grows whenever an equality replaces a source atom, which can make atoms
  /// that were built on it equal too.
  unsigned getReplacedSources() const { return replacedSources; }
  /// Grows whenever `assume` learns anything.
  unsigned getAssumptions() const { return assumptions; }

  /// Where `emit` puts ops. It must only move forward, as ops are reused.
  ImplicitLocOpBuilder &getBuilder() { return builder; }
  IntExpr emit(Sym x);
  Value emitIndex(Sym x);
  /// Lets `emitIndex` give a value that is there already, and dominates its
  /// uses.
  void reuse(Sym x, Value index) { emittedIndices.try_emplace(x, index); }
  /// Makes `emit` start afresh, where its ops so far do not dominate.
  void forgetEmitted();

private:
  friend class Sym;
  friend Sym operator+(Sym a, Sym b);
  friend Sym operator*(Sym a, Sym b);
  friend Sym operator-(Sym a, Sym b);

  /// What polynomials cannot express. An atom's operands are older than it.
  struct Atom {
    Operator op;
    SmallVector<Sym, 3> operands;
    Source source;
    Value value;
    int64_t axis;
    std::optional<int64_t> lowerBound;
    bool isCondition;
    /// In terms of older atoms.
    std::optional<Sym> replacement;
    std::optional<IntExpr> emitted;
  };

  static IntExpr compute(Operator op, const IntExpr &a, const IntExpr &b,
                         const IntExpr &c = 0);
  static Sym combine(Operator op, Sym a, Sym b);
  static Terms getAllTerms(Sym x);
  std::optional<Sym> fromTerms(Terms terms);
  Sym fromAtom(unsigned atom);
  Sym makeAtom(Operator op, ArrayRef<Sym> operands);
  Atom *getLoneAtom(Sym x);
  std::optional<Sym> fold(Operator op, Sym a, Sym b, Sym c);
  std::optional<int64_t> getLowerBound(Sym x);
  std::optional<int64_t> getLowerBound(Operator op, ArrayRef<Sym> operands);
  bool exceeds(Sym a, Sym b, int64_t margin);
  bool isCondition(Sym x);
  void equate(Sym a, Sym b);
  IntExpr emitTerms(Sym x);
  IntExpr emitAtom(const Atom &atom);

  std::deque<Atom> atoms;
  std::map<Terms, Polynomial> polynomials;
  std::map<std::pair<Operator, SmallVector<Sym, 3>>, unsigned> operations;
  DenseMap<std::tuple<Value, int64_t, unsigned>, unsigned> sources;
  unsigned replacedSources = 0;
  unsigned assumptions = 0;
  ImplicitLocOpBuilder builder;
  std::map<Sym, Value> emittedIndices;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_ANALYSIS_SYMBOLS_H
