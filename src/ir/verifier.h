#pragma once

#include "ir/module.h"

namespace jitney::ir {

/// Checks the structure, the representations and that definitions dominate their uses. Throws InternalError.
void verify(const Module& module, const Function& function);

/// After the ownership pass: checks that on every path, error paths included, each reference is released or handed on
/// exactly once and is not used afterwards.
void verify_ownership(const Function& function);

/// For each value: is it a `ref` that someone else keeps alive throughout the call? Those are the function's
/// parameters, constants, and whatever only ever holds one of them. The function owns its other references.
std::vector<bool> borrowed_references(const Function& function);

} // namespace jitney::ir
