#pragma once

#include "ir/module.h"

#include <string>
#include <string_view>

namespace jitney::ir {

/// Values are numbered in order of appearance, so equal functions print equally.
std::string print(const Function& function);
std::string print(const Module& module);

/// Reads what `print` writes; `;` starts a comment. Throws std::invalid_argument, naming the line, for other text.
/// The result may still fail `verify`.
Module parse(std::string_view text);

struct FlagName {
  Flags flag;
  std::string_view name;
};

inline constexpr FlagName flag_names[] = {
    {exact, "exact"},
    {is_unsigned, "unsigned"},
    {zeroed, "zeroed"},
    {parallel, "parallel"},
    {likely, "likely"},
    {bounded, "bounded"},
    {independent, "independent"},
    {disjoint, "disjoint"},
    {remainder, "remainder"},
    {no_nans, "nnan"},
    {no_infinities, "ninf"},
    {no_signed_zeros, "nsz"},
    {allow_reciprocal, "arcp"},
    {allow_contraction, "contract"},
    {allow_approximation, "afn"},
    {allow_reassociation, "reassoc"},
};

} // namespace jitney::ir
