// The C++ writer of gprint's ring: filters, records and failure reports. It follows the protocol of
// docs/wire-format.md, step for step as the Rust writer in the crate gprint-device does.
#pragma once

#include "failure.cuh"
#include "gate.cuh"
#include "writer.cuh"
