#pragma once

// The natives in this folder draw variates. Compiled code has checked their scalar parameters.
//
// `Generator`'s come from NumPy's libnpyrandom. That library lacks most of the frozen algorithms behind `np.random`'s
// functions, so those are written here. Their draws and roundings are fixed by the streams that they must reproduce.

#include "runtime/natives.h"
#include "runtime/random/twister.h"

#include <numpy/random/distributions.h>

namespace jitney::python {

using runtime::BitGenerator;
using runtime::Twister;

inline bitgen_t* for_numpy(BitGenerator& source) {
  static_assert(sizeof(BitGenerator) == sizeof(bitgen_t));
  return reinterpret_cast<bitgen_t*>(&source);
}

double legacy_standard_gamma(Twister& source, double shape);
int64_t legacy_binomial(Twister& source, int64_t trials, double p);
int64_t generator_binomial(BitGenerator& source, int64_t trials, double p);

} // namespace jitney::python

/// Registers a function of libnpyrandom under a name of ours.
#define JITNEY_SAMPLER(name, function)                                                                                 \
  static const ::jitney::runtime::Native native_##name(#name, reinterpret_cast<const void*>(&(function)))
