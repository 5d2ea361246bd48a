#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nd;

#define GET_TYPEDEF_CLASSES
#include "nd/Dialect/ND/IR/NDTypes.cpp.inc"

void NDDialect::addViewType() { addTypes<ViewType>(); }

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
  return get(parser.getContext(), shape, element, strides, access, space);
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
