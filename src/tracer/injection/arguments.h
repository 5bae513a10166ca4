// The scalar arguments of a launch. A kernel with a grid-stride loop has one grid size for inputs
// of any size, and only these tell its launches apart. They never leave the traced process.
#pragma once

#include <cuda.h>
#include <stdint.h>

enum { MAX_ARGUMENT_COUNT = 64 };

// The size of each parameter of 4 or 8 bytes, and 0 for the others: a struct has uninitialized
// bytes that differ between equal launches. All 0 before CUDA 12.4, which cannot report them.
typedef struct {
    uint8_t sizes[MAX_ARGUMENT_COUNT];
} ParameterLayout;

ParameterLayout ParameterLayout_query(CUfunction function);

// All pointers have the same value.
typedef struct {
    uint64_t values[MAX_ARGUMENT_COUNT];
} LaunchArguments;

// `values` is the kernelParams of the launch call, and may be NULL.
LaunchArguments LaunchArguments_read(const ParameterLayout *layout, void *const *values);
unsigned LaunchArguments_countDifferences(const LaunchArguments *a, const LaunchArguments *b);
