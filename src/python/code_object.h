#pragma once

#include "bytecode/code.h"

#include <nanobind/nanobind.h>

namespace jitney::python {

bytecode::Code read_code(nanobind::handle code_object);

} // namespace jitney::python
