#include "Symbols.h"

#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::nd {

using enum Symbols::Operator;

IntExpr Symbols::compute(Operator op, const IntExpr &a, const IntExpr &b,
                         const IntExpr &c) {
  switch (op) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case Div:
    return a / b;
  case Rem:
    return a % b;
  case Min:
    return min(a, b);
  case Max:
    return max(a, b);
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case Equal:
    return a == b;
  case NotEqual:
    return a != b;
  case Less:
    return a < b;
  case AtMost:
    return a <= b;
  case Select:
    return select(a, b, c);
  }
  llvm_unreachable("every operator is handled");
}

Sym Symbols::fromAtom(unsigned atom) {
  if (std::optional<Sym> &replacement = atoms[atom].replacement)
    return *(replacement = simplify(*replacement));
  return fromTerms({Term{{atom}, 1}}).value_or(0);
}

Sym Symbols::get(Source source, Value value, int64_t axis) {
  auto [entry, isNew] = sources.try_emplace(
      {value, axis, static_cast<unsigned>(source)}, atoms.size());
  if (isNew) {
    atoms.push_back({.source = source, .value = value, .axis = axis});
    if (source == Source::Size)
      atoms.back().lowerBound = 0;
  }
  return fromAtom(entry->second);
}

Sym Symbols::makeAtom(Operator op, ArrayRef<Sym> operands) {
  auto [entry, isNew] =
      operations.try_emplace({op, SmallVector<Sym, 3>(operands)}, atoms.size());
  if (isNew)
    atoms.push_back(
        {.op = op,
         .operands = SmallVector<Sym, 3>(operands),
         .lowerBound = getLowerBound(op, operands),
         .isCondition = op >= And && op <= AtMost &&
                        (op >= Equal || (isCondition(operands[0]) &&
                                         isCondition(operands[1])))});
  return fromAtom(entry->second);
}

Symbols::Atom *Symbols::getLoneAtom(Sym x) {
  if (!x.terms || x.constant != 0 || x.terms->terms->size() != 1)
    return nullptr;
  const Term &term = x.terms->terms->front();
  return term.factor == 1 && term.atoms.size() == 1 ? &atoms[term.atoms[0]]
                                                    : nullptr;
}

bool Symbols::isCondition(Sym x) {
  Atom *atom = getLoneAtom(x);
  return atom ? atom->isCondition : x == 0 || x == 1;
}

std::optional<int64_t> Symbols::getLowerBound(Sym x) {
  std::optional<int64_t> sum = x.constant;
  if (!x.terms)
    return sum;
  for (const Term &term : *x.terms->terms) {
    std::optional<int64_t> product = term.factor;
    for (unsigned atom : term.atoms) {
      std::optional<int64_t> bound = atoms[atom].lowerBound;
      if (!bound || !product || term.factor < 0 ||
          (*bound < 0 && term.atoms.size() > 1))
        return std::nullopt;
      product = llvm::checkedMul(*product, *bound);
    }
    if (!product || !sum)
      return std::nullopt;
    sum = llvm::checkedAdd(*sum, *product);
  }
  return sum;
}

std::optional<int64_t> Symbols::getLowerBound(Operator op,
                                              ArrayRef<Sym> operands) {
  // No bound orders below every bound.
  std::optional<int64_t> a = getLowerBound(operands.drop_back().back());
  std::optional<int64_t> b = getLowerBound(operands.back());
  if (op == Max)
    return std::max(a, b);
  if (op == Min || op == Select)
    return std::min(a, b);
  if (op >= Equal || (op != Sub && a >= 0 && b >= 0))
    return 0;
  return std::nullopt;
}

/// Whether `a >= b + margin` is known.
bool Symbols::exceeds(Sym a, Sym b, int64_t margin) {
  if (a.terms == b.terms)
    return a.constant > b.constant || (a.constant == b.constant && margin == 0);
  if (!b.terms) {
    std::optional<int64_t> bound = getLowerBound(a);
    return margin == 0 ? bound >= b.constant : bound > b.constant;
  }
  return getLowerBound(a - b) >= margin;
}

std::optional<Sym> Symbols::fold(Operator op, Sym a, Sym b, Sym c) {
  switch (op) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case Div:
  case Rem:
    if (auto quotient = b.terms ? std::nullopt : a.divideExactly(b))
      return op == Div ? *quotient : 0;
    break;
  case Min:
  case Max:
    if (exceeds(a, b, 0))
      return op == Max ? a : b;
    if (exceeds(b, a, 0))
      return op == Max ? b : a;
    break;
  case And:
  case Or:
    if (a == b || (a == 1 && isCondition(b)))
      return op == And ? b : a;
    if (a == 0)
      return op == And ? a : b;
    break;
  case Xor:
    break;
  case Equal:
  case NotEqual:
    if (a == b || exceeds(a, b, 1) || exceeds(b, a, 1))
      return (a == b) == (op == Equal);
    if (op == NotEqual && a == 0 && isCondition(b))
      return b;
    break;
  case Less:
  case AtMost:
    if (exceeds(b, a, op == Less))
      return 1;
    if (exceeds(a, b, op == AtMost))
      return 0;
    break;
  case Select: {
    if (!a.terms || b == c)
      return a == 0 ? c : b;
    if (b == 1 && c == 0)
      return a;
    // Keeps it visible that a stride is a whole number of elements.
    std::optional<Sym> halfB = b.divideExactly(2);
    std::optional<Sym> halfC = c.divideExactly(2);
    if (halfB && halfC)
      return 2 * apply(Select, a, *halfB, *halfC);
    break;
  }
  }
  return std::nullopt;
}

Sym Symbols::apply(Operator op, Sym a, Sym b, Sym c) {
  if (!a.terms && !b.terms && !c.terms)
    return compute(op, a.constant, b.constant, c.constant).toStatic();
  auto age = [](Sym x) {
    return std::pair(x.terms ? x.terms->serial : 0, x.constant);
  };
  if (op >= Min && op <= NotEqual && age(b) < age(a))
    std::swap(a, b);
  if (std::optional<Sym> folded = fold(op, a, b, c))
    return *folded;
  return op == Select ? makeAtom(op, {a, b, c}) : makeAtom(op, {a, b});
}

Sym Symbols::simplify(Sym x) {
  auto isReplaced = [&](unsigned atom) {
    return atoms[atom].replacement.has_value();
  };
  if (!x.terms || llvm::none_of(*x.terms->terms, [&](const Term &term) {
        return llvm::any_of(term.atoms, isReplaced);
      }))
    return x;
  Sym sum = x.constant;
  for (const Term &term : *x.terms->terms) {
    Sym product = term.factor;
    for (unsigned atom : term.atoms)
      product = product * fromAtom(atom);
    sum = sum + product;
  }
  return sum;
}

/// Solves for the newest atom, so that replacements cannot form a cycle.
void Symbols::equate(Sym a, Sym b) {
  Sym difference = simplify(a) - simplify(b);
  if (!difference.terms)
    return;
  const Terms &terms = *difference.terms->terms;
  const Term &newest = *llvm::max_element(
      terms, [](auto &x, auto &y) { return x.atoms.back() < y.atoms.back(); });
  unsigned index = newest.atoms.back();
  if (newest.atoms.size() != 1 || std::abs(newest.factor) != 1 ||
      llvm::count_if(terms, [&](const Term &term) {
        return term.atoms.back() == index;
      }) != 1)
    return;
  size_t count = atoms.size();
  Sym solution = fromAtom(index) - difference * newest.factor;
  if (atoms.size() != count)
    return;
  Atom &atom = atoms[index];
  atom.replacement = solution;
  replacedSources += atom.value ? 1 : 0;
  if (Atom *other = getLoneAtom(solution))
    other->lowerBound = std::max(other->lowerBound, atom.lowerBound);
}

void Symbols::assume(Sym condition) {
  Atom *atom = getLoneAtom(simplify(condition));
  if (!atom || atom->value || !atom->isCondition)
    return;
  atom->replacement = 1;
  ++assumptions;
  Sym a = atom->operands[0];
  Sym b = atom->operands[1];
  if (atom->op == And) {
    assume(a);
    assume(b);
  } else if (atom->op == Equal) {
    equate(a, b);
  } else if (Atom *bounded = getLoneAtom(b);
             bounded && !a.terms && a.constant != INT64_MAX) {
    if (atom->op == AtMost)
      bounded->lowerBound = std::max(bounded->lowerBound, {a.constant});
    else if (atom->op == Less ||
             (atom->op == NotEqual && bounded->lowerBound == a.constant))
      bounded->lowerBound = std::max(bounded->lowerBound, {a.constant + 1});
  }
}

IntExpr Symbols::emitTerms(Sym x) {
  IntExpr sum = 0;
  for (const Term &term : x.terms ? *x.terms->terms : Terms()) {
    IntExpr product = 1;
    for (unsigned atom : term.atoms)
      product = product * atoms[atom].emitted.value_or(0);
    sum = term.factor == -1 ? sum - product : sum + product * term.factor;
  }
  return sum + x.constant;
}

IntExpr Symbols::emitAtom(const Atom &atom) {
  if (!atom.value)
    return compute(atom.op, emitTerms(atom.operands[0]),
                   emitTerms(atom.operands[1]),
                   atom.op == Select ? emitTerms(atom.operands[2]) : 0);
  Value value = atom.value;
  Type index = builder.getIndexType();
  if (atom.source == Source::Size)
    value = DimOp::create(builder, index, value, atom.axis);
  else if (atom.source == Source::Stride)
    value = StrideOp::create(builder, index, value, atom.axis);
  else if (atom.source == Source::Address)
    value = AddressOp::create(builder, index, value);
  return {builder, value};
}

IntExpr Symbols::emit(Sym x) {
  // Atoms nest as deeply as the program is long, so this cannot recurse.
  SmallVector<unsigned> missing;
  auto request = [&](Sym y) {
    if (y.terms)
      for (const Term &term : llvm::reverse(*y.terms->terms))
        for (unsigned atom : term.atoms)
          if (!atoms[atom].emitted)
            missing.push_back(atom);
  };
  request(x);
  while (!missing.empty()) {
    Atom &atom = atoms[missing.back()];
    size_t count = missing.size();
    llvm::for_each(llvm::reverse(atom.operands), request);
    if (missing.size() != count)
      continue;
    missing.pop_back();
    if (!atom.emitted)
      atom.emitted = emitAtom(atom);
  }
  return emitTerms(x);
}

void Symbols::forgetEmitted() {
  for (Atom &atom : atoms)
    atom.emitted.reset();
  emittedIndices.clear();
}

Value Symbols::emitIndex(Sym x) {
  Value &value = emittedIndices[x];
  if (!value)
    value = emit(x).get(builder);
  return value;
}

} // namespace mlir::nd
