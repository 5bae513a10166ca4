// Selects the PTX instructions for a point's op, type, space, scope and order on an architecture.
#pragma once

#include "config/point.h"

typedef enum {
    ATOMIC_IMPL_NATIVE,
    ATOMIC_IMPL_COMPILER_CAS_LOOP, // one PTX instruction, compiled to a CAS loop
    ATOMIC_IMPL_CAS_LOOP,          // the harness's CAS loop, which checks the deadline
    ATOMIC_IMPL_NONE,              // the element is wider than the widest CAS
} AtomicImplementation;

// Each string is an inline PTX template for kernels/harness/atomics.cuh, or empty if the
// instruction does not exist.
typedef struct {
    AtomicImplementation implementation;
    ShortString red, atom, cas, lock, unlock;
} PtxTemplates;

PtxTemplates Ptx_buildTemplates(const Point *point, uint32_t arch);

// Whether `red` supports the point's op and order. It returns no value, so it supports neither exch
// nor acquire ordering.
bool Ptx_hasRedForm(const Point *point);

// Returns the inline PTX template of `red` or, with `returnsValue`, of `atom`, for the point's
// space, scope and order. `opcode` is its op and type, such as "add.u32".
ShortString Ptx_formatIntegerTemplate(const Point *point, const char *opcode, bool returnsValue);

// The CUDA C intrinsic for the op on one component of the element, such as "atomicAdd", or NULL.
const char *Ptx_getIntrinsicName(const Point *point);
