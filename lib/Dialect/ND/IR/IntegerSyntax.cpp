// The spelling of integers that may each be a literal or an `index` value.

#include "OpSupport.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

class IntegerParser {
public:
  IntegerParser(OpAsmParser &parser, UnresolvedOperands &dynamic)
      : parser(parser), dynamic(dynamic) {}

  /// Adds `SliceOp::kOmitted` if there is no integer here.
  ParseResult parseOptional() {
    OpAsmParser::UnresolvedOperand operand;
    if (OptionalParseResult found = parser.parseOptionalOperand(operand);
        found.has_value()) {
      dynamic.push_back(operand);
      integers.push_back(ShapedType::kDynamic);
      return *found;
    }
    int64_t literal = 0;
    OptionalParseResult found = parser.parseOptionalInteger(literal);
    // The two least values are markers, and mean no more than the next does.
    integers.push_back(found.has_value()
                           ? std::max(literal, SliceOp::kOmitted + 1)
                           : SliceOp::kOmitted);
    return found.has_value() ? *found : ParseResult::success();
  }

  ParseResult parseRequired() {
    return failure(parseOptional() || requireLast());
  }

  ParseResult parseList() {
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                          [&] { return parseRequired(); });
  }

  ParseResult parseSubscript() {
    if (parseOptional())
      return failure();
    if (failed(parser.parseOptionalColon())) {
      if (requireLast())
        return failure();
      integers.append(2, SliceOp::kOmitted);
      return success();
    }
    if (parseOptional())
      return failure();
    if (failed(parser.parseOptionalColon()))
      integers.push_back(SliceOp::kOmitted);
    else if (parseOptional())
      return failure();
    if (integers.back() == SliceOp::kOmitted)
      integers.back() = 1;
    return success();
  }

  size_t size() const { return integers.size(); }

  ParseResult finish(ParseResult status, DenseI64ArrayAttr &result) const {
    result = parser.getBuilder().getDenseI64ArrayAttr(integers);
    return status;
  }

private:
  ParseResult requireLast() {
    if (integers.back() != SliceOp::kOmitted)
      return success();
    return parser.emitError(parser.getCurrentLocation(),
                            "expected an integer or an index value");
  }

  OpAsmParser &parser;
  UnresolvedOperands &dynamic;
  SmallVector<int64_t> integers;
};

} // namespace

ParseResult nd::parseOneInteger(OpAsmParser &parser,
                                UnresolvedOperands &dynamic,
                                DenseI64ArrayAttr &integers) {
  IntegerParser list(parser, dynamic);
  return list.finish(list.parseRequired(), integers);
}

ParseResult nd::parseIntegers(OpAsmParser &parser, UnresolvedOperands &dynamic,
                              DenseI64ArrayAttr &integers) {
  IntegerParser list(parser, dynamic);
  return list.finish(list.parseList(), integers);
}

ParseResult nd::parseWidths(OpAsmParser &parser, UnresolvedOperands &dynamic,
                            DenseI64ArrayAttr &integers) {
  IntegerParser list(parser, dynamic);
  if (parser.parseKeyword("low") || list.parseList())
    return failure();
  size_t low = list.size();
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseKeyword("high") || list.parseList())
    return failure();
  if (list.size() != 2 * low)
    return parser.emitError(start)
           << "expects as many high widths as the " << low
           << " low ones, but found " << list.size() - low;
  return list.finish(success(), integers);
}

ParseResult nd::parseSubscripts(OpAsmParser &parser,
                                UnresolvedOperands &dynamic,
                                DenseI64ArrayAttr &integers) {
  IntegerParser list(parser, dynamic);
  return list.finish(
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     [&] { return list.parseSubscript(); }),
      integers);
}

static void print(OpAsmPrinter &printer, OpFoldResult integer) {
  if (auto value = dyn_cast_if_present<Value>(integer))
    printer << value;
  else if (integer)
    printer << cast<IntegerAttr>(cast<Attribute>(integer)).getInt();
}

static void printList(OpAsmPrinter &printer, ArrayRef<OpFoldResult> list) {
  printer << '[';
  llvm::interleaveComma(list, printer,
                        [&](OpFoldResult integer) { print(printer, integer); });
  printer << ']';
}

void nd::printOneInteger(OpAsmPrinter &printer, Operation *, ValueRange dynamic,
                         DenseI64ArrayAttr integers) {
  print(printer, joinIntegers(dynamic, integers).front());
}

void nd::printIntegers(OpAsmPrinter &printer, Operation *, ValueRange dynamic,
                       DenseI64ArrayAttr integers) {
  printList(printer, joinIntegers(dynamic, integers));
}

void nd::printWidths(OpAsmPrinter &printer, Operation *, ValueRange dynamic,
                     DenseI64ArrayAttr integers) {
  SmallVector<OpFoldResult> widths = joinIntegers(dynamic, integers);
  printer << "low ";
  printList(printer, ArrayRef(widths).take_front(widths.size() / 2));
  printer << " high ";
  printList(printer, ArrayRef(widths).take_back(widths.size() / 2));
}

void nd::printSubscripts(OpAsmPrinter &printer, Operation *op, ValueRange,
                         DenseI64ArrayAttr) {
  OpFoldResult one = Builder(op->getContext()).getIndexAttr(1);
  printer << '[';
  llvm::interleaveComma(cast<SliceOp>(op).getSubscripts(), printer,
                        [&](const Subscript &subscript) {
                          print(printer, subscript.start);
                          if (!subscript.step)
                            return;
                          printer << ':';
                          print(printer, subscript.stop);
                          if (subscript.step == one)
                            return;
                          printer << ':';
                          print(printer, subscript.step);
                        });
  printer << ']';
}
