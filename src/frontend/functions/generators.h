#pragma once

// A generator that is consumed in one go runs in place: its body is emitted round the consumer's, and it takes no
// memory. Any other becomes an object, whose body is compiled as a function that each step calls.

#include "frontend/calls.h"
#include "frontend/family.h"

namespace jitney::frontend {

/// The items are the type of what it yields, and of what it returns.
const Family& generator_object_family();

/// What calling a generator function gives.
Value make_generator(Emitter& e, const Closure& function, std::vector<Value> arguments);

/// `yield from iterable`.
Value delegate(Emitter& e, const Value& iterable, FunctionRef<void(const Value&)> yield);

/// For the result of the function being compiled, whose variables can no longer change under a generator.
Value detach_generators(const Value& result);

/// At the end of an attempt: asks for another if it has shown that a generator cannot run in place.
void learn_generator_objects(Emitter& e);

} // namespace jitney::frontend
