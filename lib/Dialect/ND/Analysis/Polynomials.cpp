// Sums and products of symbols.

#include "Symbols.h"

namespace mlir::nd {

using enum Symbols::Operator;

/// Larger polynomials become atoms, which bounds the cost of each operation.
constexpr size_t kMaxTerms = 12;
constexpr size_t kMaxDegree = 64;

/// The constant comes first, as a term without atoms.
Terms Symbols::getAllTerms(Sym x) {
  Terms terms;
  if (x.constant != 0)
    terms.push_back({{}, x.constant});
  if (x.terms)
    terms.append(*x.terms->terms);
  return terms;
}

std::optional<Sym> Symbols::fromTerms(Terms terms) {
  llvm::sort(terms);
  Terms sum;
  for (Term &term : terms) {
    if (sum.empty() || sum.back().atoms != term.atoms)
      sum.push_back(std::move(term));
    else if (llvm::AddOverflow(sum.back().factor, term.factor,
                               sum.back().factor))
      return std::nullopt;
  }
  Sym result = !sum.empty() && sum[0].atoms.empty() ? sum[0].factor : 0;
  llvm::erase_if(sum, [](const Term &term) {
    return term.factor == 0 || term.atoms.empty();
  });
  if (sum.size() > kMaxTerms || llvm::any_of(sum, [](const Term &term) {
        return term.atoms.size() > kMaxDegree || term.factor == INT64_MIN;
      }))
    return std::nullopt;
  if (sum.empty())
    return result;
  auto [entry, isNew] = polynomials.try_emplace(std::move(sum));
  if (isNew)
    entry->second = {this, &entry->first,
                     static_cast<unsigned>(polynomials.size())};
  result.terms = &entry->second;
  return result;
}

Sym Symbols::combine(Operator op, Sym a, Sym b) {
  if (!a.terms && !b.terms)
    return compute(op, a.constant, b.constant).toStatic();
  Symbols &symbols = *(a.terms ? a.terms : b.terms)->owner;
  Terms terms = op == Mul ? Terms() : getAllTerms(a);
  bool overflows = false;
  for (const Term &right : getAllTerms(b)) {
    for (Term left :
         op == Mul ? getAllTerms(a) : Terms{Term{{}, op == Sub ? -1 : 1}}) {
      left.atoms.append(right.atoms);
      llvm::sort(left.atoms);
      overflows |=
          llvm::MulOverflow(left.factor, right.factor, left.factor) != 0;
      terms.push_back(std::move(left));
    }
  }
  std::optional<Sym> result = symbols.fromTerms(std::move(terms));
  return result && !overflows ? *result : symbols.makeAtom(op, {a, b});
}

Sym operator+(Sym a, Sym b) {
  if (a == 0 || b == 0)
    return a == 0 ? b : a;
  return Symbols::combine(Add, a, b);
}

Sym operator-(Sym a, Sym b) {
  if (b == 0 || a == b)
    return b == 0 ? a : 0;
  return Symbols::combine(Sub, a, b);
}

Sym operator*(Sym a, Sym b) {
  if (a == 0 || b == 0)
    return 0;
  if (a == 1 || b == 1)
    return a == 1 ? b : a;
  return Symbols::combine(Mul, a, b);
}

std::optional<Sym> Sym::divideExactly(Sym divisor) const {
  if (divisor == 1)
    return *this;
  Terms by = Symbols::getAllTerms(divisor);
  if (by.size() != 1 || by[0].factor <= 0)
    return std::nullopt;
  Terms quotient = Symbols::getAllTerms(*this);
  for (Term &term : quotient) {
    if (term.factor % by[0].factor != 0 ||
        !std::ranges::includes(term.atoms, by[0].atoms))
      return std::nullopt;
    term.factor /= by[0].factor;
    for (unsigned atom : by[0].atoms)
      term.atoms.erase(llvm::find(term.atoms, atom));
  }
  if (!terms)
    return quotient.empty() ? 0 : quotient[0].factor;
  return terms->owner->fromTerms(std::move(quotient));
}

} // namespace mlir::nd
