#include "StableAbi.h"

#include "nd/Runtime/Profile.h"

namespace ndopt::python {

thread_local constinit const std::string *attributedLines = nullptr;

std::string describeCaller() {
  if (attributedLines)
    return *attributedLines;
  if (!holdsGil())
    return "";
  for (nb::object frame =
           nb::borrow(reinterpret_cast<PyObject *>(PyEval_GetFrame()));
       frame.is_valid() && !frame.is_none(); frame = frame.attr("f_back")) {
    nb::object file = frame.attr("f_code").attr("co_filename");
    if (PyUnicode_Tailmatch(file.ptr(), package.folder.ptr(), 0, PY_SSIZE_T_MAX,
                            -1) != 0)
      continue;
    nb::bytes name(checked(PyUnicode_EncodeFSDefault(file.ptr())));
    return std::string(name.c_str()) + ":" +
           std::to_string(PyFrame_GetLineNumber(
               reinterpret_cast<PyFrameObject *>(frame.ptr())));
  }
  return "";
}

static nb::tuple describe(const ProfileEvent &event) {
  nb::list lines;
  for (const std::string &line : event.lines)
    lines.append(toText(line));
  return nb::make_tuple(name(event.kind), toText(event.name), event.start,
                        event.seconds, event.bytes, nb::tuple(lines),
                        toText(event.note), event.track);
}

void bindProfiles(nb::module_ &module) {
  setCallerHook(describeCaller);
  module.def("is_profiling", isProfiling);
  nb::class_<Profile>(module, "Profile")
      .def(nb::init<>())
      .def("finish", [](Profile &self) {
        std::vector<ProfileEvent> events = self.finish();
        nb::list described;
        for (const ProfileEvent &event : events)
          described.append(describe(event));
        return nb::make_tuple(described, toText(formatProfile(events)));
      });
  // `work` gives its result, and the note for its event.
  module.def("profile_trace",
             [](const nb::bytes &name, const nb::callable &work) {
               ProfileSpan span(ProfileEvent::Kind::Trace, toString(name));
               nb::object outcome = work();
               span.setNote(toString(nb::bytes(outcome[1])));
               return nb::object(outcome[0]);
             });
}

} // namespace ndopt::python
