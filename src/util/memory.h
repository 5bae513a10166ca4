// Allocation that exits the process when memory is exhausted. For a size that depends on user
// input, call malloc and report the failure instead.
#pragma once

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((returns_nonnull)) void *Memory_allocZeroed(size_t itemCount, size_t itemSize);
__attribute__((returns_nonnull)) void *Memory_duplicate(const void *source, size_t itemCount,
                                                        size_t itemSize);
__attribute__((returns_nonnull)) char *Memory_duplicateString(const char *text);

// Returns `items`, reallocated if `*capacity` is below `minCapacity`. Updates `*capacity`.
__attribute__((returns_nonnull)) void *Memory_growArray(void *items, size_t *capacity,
                                                        size_t minCapacity, size_t itemSize);

// Like malloc, including its NULL result, but requests huge pages to avoid most page faults.
void *Memory_allocLarge(size_t byteCount);

// Returns `pointer`, the result of a library's allocation, or exits the process if it is NULL.
__attribute__((returns_nonnull)) void *Memory_exitIfNull(void *pointer);
