// Operand generation. Compiles as both C and CUDA C++.
//
// Every operand is generated as an integer. Integer types use it unchanged, and floating-point
// types scale it by a power of two, so that the exact result can be computed in integer arithmetic.
// With OPERAND_SIGNED, the integer is in sign-magnitude form, which can represent -0.
#pragma once

#include "address_pattern.h"

// The signs of OPERAND_SIGNED. Timed launches use SIGN_MIXED.
typedef enum { SIGN_MIXED, SIGN_POSITIVE, SIGN_NEGATIVE } OperandSign;

#define OPERAND_SIGN_BIT (1ULL << 63)

typedef struct {
    Op op;
    ElementType scalarType; // type of one component of the element
    OperandKind operand;
    unsigned flushesSubnormals; // nonzero if the instruction flushes subnormal operands to zero
    OperandSign sign;
} OperationSpec;

HOST_DEVICE_INLINE int Scalar_getBitWidth(ElementType scalarType) {
    if (scalarType == TYPE_F16 || scalarType == TYPE_BF16)
        return 16;
    return scalarType == TYPE_U64 || scalarType == TYPE_F64 ? 64 : 32;
}

// Returns the number of significand bits including the implicit bit, or 0 for an integer type.
HOST_DEVICE_INLINE int Scalar_getPrecision(ElementType scalarType) {
    switch (scalarType) {
    case TYPE_BF16: return 8;
    case TYPE_F16: return 11;
    case TYPE_F32: return 24;
    case TYPE_F64: return 53;
    default: return 0;
    }
}

HOST_DEVICE_INLINE unsigned long long Scalar_getMask(ElementType scalarType) {
    return ~0ULL >> (64 - Scalar_getBitWidth(scalarType));
}

HOST_DEVICE_INLINE unsigned long long Scalar_getSignBit(ElementType scalarType) {
    return 1ULL << (Scalar_getBitWidth(scalarType) - 1);
}

HOST_DEVICE_INLINE int Operand_isNegative(OperationSpec operation, unsigned long long integer) {
    return operation.operand == OPERAND_SIGNED && integer >= OPERAND_SIGN_BIT;
}

HOST_DEVICE_INLINE unsigned long long Operand_getMagnitude(OperationSpec operation,
                                                           unsigned long long integer) {
    return operation.operand == OPERAND_SIGNED ? integer & ~OPERAND_SIGN_BIT : integer;
}

HOST_DEVICE_INLINE int Operand_isRandom(OperationSpec operation) {
    return operation.operand == OPERAND_RANDOM || operation.operand == OPERAND_SIGNED;
}

// Returns the exponent e for which a floating-point operand equals its integer times 2^e.
HOST_DEVICE_INLINE int Operand_getExponent(OperationSpec operation) {
    if (operation.operand == OPERAND_ONE)
        return 0;
    if (Operand_isRandom(operation)) // scales the magnitude to at most 1
        return -Scalar_getPrecision(operation.scalarType);
    if (operation.operand == OPERAND_RISING)
        return -20;
    // OPERAND_TINY: 2^e is subnormal in each type.
    return operation.scalarType == TYPE_F64 ? -1040 : operation.scalarType == TYPE_F16 ? -24 : -133;
}

// `lowBits` is uniformly random.
HOST_DEVICE_INLINE unsigned long long Operand_generateRandom(OperationSpec operation,
                                                             unsigned lowBits) {
    const int bitWidth = Scalar_getBitWidth(operation.scalarType),
              precision = Scalar_getPrecision(operation.scalarType);
    // Set or clear one bit per update, as in a bitmap. Random words would set or clear all bits of
    // the element within a few updates.
    if (operation.op == OP_OR || operation.op == OP_AND) {
        const unsigned long long bit = 1ULL << (lowBits % (unsigned)bitWidth);
        return operation.op == OP_OR ? bit : ~bit & Scalar_getMask(operation.scalarType);
    }
    const unsigned long long word =
        bitWidth == 64 ? (unsigned long long)Hash_mix32(~lowBits) << 32 | lowBits : lowBits;
    return precision ? (word & ((1ULL << precision) - 1)) + 1 : word;
}

// One operand in 32 is zero. It is -0 unless all signs are positive: the two zeros compare equal,
// so the result of min or max over both would be unspecified.
HOST_DEVICE_INLINE unsigned long long Operand_generateSigned(OperationSpec operation,
                                                             unsigned randomBits) {
    const int isZero = (randomBits >> 26 & 31) == 0;
    const int isNegative =
        operation.sign == SIGN_MIXED ? isZero || randomBits >> 31 : operation.sign == SIGN_NEGATIVE;
    return (isZero ? 0 : Operand_generateRandom(operation, randomBits)) |
           (isNegative ? OPERAND_SIGN_BIT : 0);
}

// Returns the integer operand of update `updateIndex`, which is step * active thread count + the
// thread's rank.
HOST_DEVICE_INLINE unsigned long long Operand_generateInteger(OperationSpec operation,
                                                              unsigned seed, unsigned updateIndex) {
    const unsigned randomBits = Hash_mix32(updateIndex ^ seed * PATTERN_GOLDEN_RATIO);
    if (operation.operand == OPERAND_RANDOM)
        return Operand_generateRandom(operation, randomBits);
    if (operation.operand == OPERAND_SIGNED)
        return Operand_generateSigned(operation, randomBits);
    if (operation.operand != OPERAND_RISING)
        return 1;
    // Truncate to `precision` significant bits, so that the value is exactly representable.
    const int precision = Scalar_getPrecision(operation.scalarType);
    unsigned integer = updateIndex + 1,
             excessMask = precision && precision < 32 ? integer >> precision : 0;
    for (int shift = 1; shift < 32; shift *= 2)
        excessMask |= excessMask >> shift;
    return integer & ~excessMask;
}

// Returns the bit pattern of the operation's identity, which is the initial value of each
// component.
HOST_DEVICE_INLINE unsigned long long Operand_getIdentityBits(OperationSpec operation) {
    const unsigned long long allOnes = Scalar_getMask(operation.scalarType);
    const int precision = Scalar_getPrecision(operation.scalarType);
    if (operation.op == OP_MIN && precision)
        return allOnes >> precision << (precision - 1); // +infinity
    if (operation.op == OP_MAX && precision)
        return allOnes >> (precision - 1) << (precision - 1); // -infinity
    if (operation.scalarType == TYPE_S32 && (operation.op == OP_MIN || operation.op == OP_MAX))
        return operation.op == OP_MIN ? allOnes >> 1 : ~(allOnes >> 1) & allOnes;
    return operation.op == OP_MIN || operation.op == OP_AND ? allOnes : 0;
}
