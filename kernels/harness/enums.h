// The values of --op, --type, --operand and --space. Compiles as both C and CUDA C++.
#pragma once

typedef enum { OP_ADD, OP_MIN, OP_MAX, OP_AND, OP_OR, OP_XOR, OP_INC, OP_EXCH } Op;
typedef enum {
    TYPE_U32,
    TYPE_S32,
    TYPE_U64,
    TYPE_F32,
    TYPE_F64,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F16X2,
    TYPE_BF16X2,
    TYPE_F32X2,
    TYPE_F32X4,
    TYPE_U128
} ElementType;
typedef enum {
    OPERAND_ONE,
    OPERAND_RANDOM,
    OPERAND_RISING,
    OPERAND_TINY,
    OPERAND_SIGNED,
    OPERAND_LOADED
} OperandKind;
typedef enum { SPACE_GLOBAL, SPACE_SHARED, SPACE_CLUSTER, SPACE_HOST } MemorySpace;

#ifdef __CUDACC__
#define HOST_DEVICE_INLINE static __device__ __forceinline__
#else
#include <math.h>
#define HOST_DEVICE_INLINE static inline
#endif
