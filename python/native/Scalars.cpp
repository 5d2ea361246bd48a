#include "Bindings.h"

#include "llvm/ADT/APFloat.h"

namespace ndopt::python {

template <class T>
static Scalar fromValue(ElementType type, T value) {
  return Scalar::load(type, &value);
}

static Scalar toInteger(nb::handle number, const ElementInfo &element) {
  nb::object integer = checked(PyNumber_Index(number.ptr()));
  int spare = 64 - 8 * element.bytes;
  uint64_t bits = 0;
  bool fits = false;
  if (element.kind == ElementKind::Signed) {
    int64_t value = PyLong_AsLongLong(integer.ptr());
    fits = value >= INT64_MIN >> spare && value <= INT64_MAX >> spare;
    bits = value;
  } else {
    bits = PyLong_AsUnsignedLongLong(integer.ptr());
    fits = bits <= UINT64_MAX >> spare;
  }
  if (fits && !PyErr_Occurred())
    return fromValue(element.type, bits);
  PyErr_Clear();
  PyErr_Format(PyExc_OverflowError, "Python integer %S out of bounds for %s",
               integer.ptr(), std::string(element.numpyName).c_str());
  throw nb::python_error();
}

static Scalar toFloat(double value, ElementType type) {
  if (type == ElementType::Float64)
    return fromValue(type, value);
  if (type == ElementType::Float32)
    return fromValue(type, static_cast<float>(value));
  llvm::APFloat half(value);
  bool isInexact = false;
  half.convert(type == ElementType::Float16 ? llvm::APFloat::IEEEhalf()
                                            : llvm::APFloat::BFloat(),
               llvm::APFloat::rmNearestTiesToEven, &isInexact);
  return fromValue(type, half.bitcastToAPInt().getZExtValue());
}

template <class T>
static T unlessRaised(T value) {
  if (PyErr_Occurred())
    throw nb::python_error();
  return value;
}

static Scalar toStorage(nb::handle number, const ElementInfo &element) {
  nb::object type = nb::module_::import_("ml_dtypes")
                        .attr(std::string(element.numpyName).c_str());
  return Scalar::load(element.type,
                      nb::bytes(type(number).attr("tobytes")()).data());
}

Scalar toScalar(nb::handle number, ElementType type) {
  if (info(type).isStorage())
    return toStorage(number, info(type));
  ElementKind kind = info(type).kind;
  if (kind == ElementKind::Bool)
    return fromValue(type, unlessRaised(PyObject_IsTrue(number.ptr())) != 0);
  if (kind == ElementKind::Float)
    return toFloat(unlessRaised(PyFloat_AsDouble(number.ptr())), type);
  if (kind != ElementKind::Complex)
    return toInteger(number, info(type));
  // Before Python 3.13, the two calls below do not ask for this themselves.
  nb::object value = nb::hasattr(number, "__complex__")
                         ? number.attr("__complex__")()
                         : nb::borrow(number);
  double real = unlessRaised(PyComplex_RealAsDouble(value.ptr()));
  double imag = unlessRaised(PyComplex_ImagAsDouble(value.ptr()));
  if (type == ElementType::Complex128)
    return fromValue(type, std::array{real, imag});
  return fromValue(
      type, std::array{static_cast<float>(real), static_cast<float>(imag)});
}

} // namespace ndopt::python
