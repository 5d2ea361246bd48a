#include "OpSupport.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nd;

static ByteLayout getElementLayout(ArrayRef<int64_t> shape,
                                   ArrayRef<int64_t> strides = {}) {
  Sizes sizes;
  for (int64_t size : shape)
    sizes.push_back(IntExpr::fromStatic(size));
  ByteLayout layout = ndopt::rowMajor(sizes);
  for (auto [stride, given] : llvm::zip(layout.strides, strides))
    stride = IntExpr::fromStatic(given);
  return layout;
}

/// None if they can only be row-major; otherwise 0 along axes of size 1.
static SmallVector<int64_t> canonicalizeStrides(ArrayRef<int64_t> shape,
                                                ArrayRef<int64_t> strides) {
  SmallVector<int64_t> result(strides);
  if (strides.empty() || strides.size() != shape.size())
    return result;
  ByteLayout rowMajor = getElementLayout(shape);
  bool differs = false;
  for (auto [size, stride, usual] :
       llvm::zip(shape, result, rowMajor.strides)) {
    if (size == 1)
      stride = 0;
    else
      differs |= !usual.is(stride);
  }
  return differs ? result : SmallVector<int64_t>();
}

#define GET_TYPEDEF_CLASSES
#include "nd/Dialect/ND/IR/NDTypes.cpp.inc"

void NDDialect::addViewType() { addTypes<ViewType>(); }

LogicalResult nd::verifyShape(ArrayRef<int64_t> shape, EmitError error) {
  if (static_cast<int64_t>(shape.size()) > kMaxArrayRank)
    return error() << "expects at most " << kMaxArrayRank << " axes, but found "
                   << shape.size();
  IntExpr count = 1;
  for (int64_t size : shape) {
    if (ShapedType::isStatic(size) && size < 0)
      return error() << "expects no negative size, but found " << size;
    count = count * std::max<int64_t>(size, 1);
  }
  if (count.toStatic() <= kMaxElements)
    return success();
  InFlightDiagnostic diagnostic = error();
  diagnostic << "expects at most 2^48 elements, but found sizes ";
  llvm::interleaveComma(llvm::make_filter_range(shape, ShapedType::isStatic),
                        diagnostic);
  return diagnostic;
}

LogicalResult ViewType::verify(EmitError error, ArrayRef<int64_t> shape,
                               Type element, ArrayRef<int64_t> strides,
                               ndopt::Access access,
                               ndopt::AddressSpace space) {
  if (failed(checkArrayElement(element, error)) ||
      failed(verifyShape(shape, error)))
    return failure();
  if (!strides.empty() && strides.size() != shape.size())
    return error() << "expects " << shape.size() << " strides, but found "
                   << strides.size();
  IntExpr reach = 0;
  for (auto [size, stride] : llvm::zip(shape, strides))
    if (ShapedType::isStatic(stride))
      reach =
          reach + IntExpr(std::max<int64_t>(size, 2) - 1) * std::abs(stride);
  if (reach.toStatic() > kMaxElements)
    return error() << "expects strides that span at most 2^48 elements, but "
                      "they span "
                   << reach.toStatic();
  if (space == ndopt::AddressSpace::Constant && access != ndopt::Access::Read)
    return error() << "expects access = read in address space constant, but "
                      "found "
                   << StringRef(ndopt::name(access));
  return success();
}

SmallVector<int64_t> ViewType::getStaticStrides() const {
  return llvm::map_to_vector(
      getElementLayout(getShape(), getExplicitStrides()).strides,
      std::mem_fn(&IntExpr::toStatic));
}

template <class Enum>
static ParseResult parseName(AsmParser &parser,
                             ArrayRef<std::string_view> names, Enum &result) {
  SMLoc start = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  const auto *found = llvm::find(names, std::string_view(name));
  if (found == names.end()) {
    InFlightDiagnostic error = parser.emitError(start) << "expected one of ";
    for (std::string_view known : names)
      error << StringRef(known) << ", ";
    return error << "but found '" << name << "'";
  }
  result = static_cast<Enum>(found - names.begin());
  return success();
}

Type ViewType::parse(AsmParser &parser) {
  SmallVector<int64_t> shape;
  SmallVector<int64_t> strides;
  SmallVector<StringRef> fields;
  Type element;
  auto access = ndopt::Access::ReadWrite;
  auto space = ndopt::AddressSpace::Global;
  auto parseStride = [&]() -> ParseResult {
    strides.push_back(ShapedType::kDynamic);
    return succeeded(parser.parseOptionalQuestion())
               ? ParseResult::success()
               : parser.parseInteger(strides.back());
  };
  auto parseField = [&]() -> ParseResult {
    SMLoc start = parser.getCurrentLocation();
    StringRef field;
    if (parser.parseKeyword(&field) || parser.parseEqual())
      return failure();
    if (llvm::is_contained(fields, field))
      return parser.emitError(start) << "expected '" << field << "' only once";
    fields.push_back(field);
    if (field == "strides")
      return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                            parseStride);
    if (field == "access")
      return parseName(parser, ndopt::kAccessNames, access);
    if (field == "space")
      return parseName(parser, ndopt::kAddressSpaceNames, space);
    return parser.emitError(start)
           << "expected strides, access or space, but found '" << field << "'";
  };
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(element) ||
      (succeeded(parser.parseOptionalComma()) &&
       parser.parseCommaSeparatedList(parseField)) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<ViewType>(parser.getNameLoc(), parser.getContext(),
                                     ArrayRef(shape), element,
                                     ArrayRef(strides), access, space);
}

void ViewType::print(AsmPrinter &printer) const {
  auto printExtent = [&](int64_t value) {
    if (ShapedType::isDynamic(value))
      printer << '?';
    else
      printer << value;
  };
  printer << '<';
  for (int64_t size : getShape()) {
    printExtent(size);
    printer << 'x';
  }
  printer << getElementType();
  if (!isRowMajor()) {
    printer << ", strides = [";
    llvm::interleaveComma(getExplicitStrides(), printer, printExtent);
    printer << ']';
  }
  if (getAccess() != ndopt::Access::ReadWrite)
    printer << ", access = " << StringRef(ndopt::name(getAccess()));
  if (getSpace() != ndopt::AddressSpace::Global)
    printer << ", space = " << StringRef(ndopt::name(getSpace()));
  printer << '>';
}
