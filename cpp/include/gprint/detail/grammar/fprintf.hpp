// Checks a format of GFPRINTF. MATLAB's conversions take any value, and repeat over the arguments.
#pragma once

#include "conversion.hpp"

namespace gprint::detail::grammar {

/// `count` is the number of arguments after the format.
GPRINT_DETAIL_GRAMMAR Verdict check_fprintf(const char* format, int count) {
  Scanner scanner{format};
  bool converts = false;
  for (Conversion found; next_conversion(scanner, Dialect::matlab, found);) converts = true;
  // MATLAB ignores the values of a format that has no conversion, which would hide this slip.
  if (!converts && count > 0 && has(format, '{')) scanner.fail(Fault::braces_in_printf);
  return scanner.verdict;
}

}  // namespace gprint::detail::grammar
