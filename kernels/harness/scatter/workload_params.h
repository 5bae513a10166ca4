// The parameters of the kernels in workload.cu. Compiles as both C and CUDA C++.
#pragma once

#include "../address_pattern.h"

// The values of a call, and the table's contents before it.
typedef enum {
    // Pseudorandom values of both signs. The call is timed with these, and a floating-point sum is
    // compared with an f64 reference.
    CALL_DATA_RANDOM,
    // For a floating-point sum: values of 1, -1 and 0 whose sum is exact in any order, so that a
    // lost update cannot pass as a rounding error.
    CALL_DATA_EXACT,
} CallData;

// Lengths count scalars, so a vector element has several.
typedef struct {
    // Device addresses. `rows` has the indices as 32-bit integers. `reference` has 8 bytes for each
    // scalar of the table, and `rowSizes` has a row's number of updates as a double.
    unsigned long long rows, indices, values, table, reference, rowSizes, totals;
    unsigned long long tableLength; // including a guard region before and after the output
    unsigned long long outOffset;   // from the start of the table
    unsigned rowLength, rowPitch;
    unsigned firstPosition, endPosition; // the range of updates that the kernel processes
    unsigned indexBytes, seed;
    unsigned hasValues; // if 0, every operand is 1
    CallData data;
    AddressPattern pattern; // generates `rows` if there is no index file
    unsigned rowGroupCount; // the number of independent address sequences of `pattern`
} CallWorkloadParams;

typedef struct {
    unsigned long long mismatchCount;
    unsigned long long tableHash;
    double squaredError, squaredReference;
} CallTotals;

typedef struct {
    unsigned long long startNs, endNs;
    double clockMhz;
} CallTimestamps;
