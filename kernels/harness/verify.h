// Compares an element's final value with the exact result of the updates applied to it, and with
// their return values. Compiles as both C and CUDA C++.
#pragma once

#include "operand.h"

// The exact result of a set of updates to one element. All zeros is the initial state for every op.
typedef struct {
    // Low 64 bits of the merged keys (see Verify_encodeMergeKey). For OP_EXCH, 1 if any operand
    // equals the element's final value.
    unsigned long long value;
    unsigned carry; // bits 64 to 95 of a sum, which is in two's complement
    unsigned updateCount;
} ExpectedValue;

// Totals over all components of all verified elements.
typedef struct {
    unsigned long long updateCount;   // each update counts once per component
    unsigned long long mismatchCount; // components with an incorrect value
    unsigned long long roundedCount;  // components with a nonzero error within the rounding bound
    // Hash of the final values, to detect nondeterministic results and incorrect return values.
    unsigned long long checksum;
    // Floating-point sums whose partial sums may have been rounded: those too large for the
    // significand, and those of operands with both signs.
    unsigned long long largeSumCount;
    // Sum of expected minus actual values. It is a number of updates only if every integer operand
    // is 1.
    double lostUpdates;
    double absoluteError; // total error of floating-point sums, in units of 2^Operand_getExponent()
    double exactSum;      // total magnitude of the exact floating-point sums, in the same units
} VerifyTotals;

// Returns the op that merges ExpectedValues: add, unsigned max, or, or xor. Each has the identity
// 0, so a zero-initialized ExpectedValue is valid for every op.
HOST_DEVICE_INLINE Op ExpectedValue_getMergeOp(OperationSpec operation) {
    switch (operation.op) {
    case OP_INC: return OP_ADD;
    case OP_MIN: return OP_MAX;
    case OP_AND:
    case OP_EXCH: return OP_OR;
    default: return operation.op;
    }
}

// Returns the value of the floating-point `bits` in units of 2^Operand_getExponent(). Returns 1e300
// for +infinity, and -1 for NaN or a negative value.
HOST_DEVICE_INLINE double Verify_decodeFloat(OperationSpec operation, unsigned long long bits) {
    const int fractionBits = Scalar_getPrecision(operation.scalarType) - 1;
    if (fractionBits < 0)
        return (double)bits;
    const int exponentBits = Scalar_getBitWidth(operation.scalarType) - 1 - fractionBits;
    const int biasedExponent = (int)(bits >> fractionBits), bias = (1 << (exponentBits - 1)) - 1;
    const unsigned long long fraction = bits & ((1ULL << fractionBits) - 1);
    if (biasedExponent > 2 * bias) // infinity, NaN, or the sign bit is set
        return biasedExponent == 2 * bias + 1 && !fraction ? 1e300 : -1;
    const unsigned long long significand =
        biasedExponent ? fraction | 1ULL << fractionBits : fraction;
    return ldexp((double)significand, (biasedExponent ? biasedExponent : 1) - bias - fractionBits -
                                          Operand_getExponent(operation));
}

// Converts `bits` to the integer scale of Operand_generateInteger. Returns ~0 if a floating-point
// value is not an integer on that scale, or is negative without OPERAND_SIGNED.
HOST_DEVICE_INLINE unsigned long long Verify_decodeInteger(OperationSpec operation,
                                                           unsigned long long bits) {
    if (!Scalar_getPrecision(operation.scalarType))
        return bits;
    const unsigned long long signBit =
        operation.operand == OPERAND_SIGNED ? bits & Scalar_getSignBit(operation.scalarType) : 0;
    const double scaledValue = Verify_decodeFloat(operation, bits ^ signBit);
    return scaledValue >= 0 && scaledValue < (double)OPERAND_SIGN_BIT &&
                   scaledValue == floor(scaledValue)
               ? (unsigned long long)scaledValue | (signBit ? OPERAND_SIGN_BIT : 0)
               : ~0ULL;
}

// Maps `integer` to a key for ExpectedValue_getMergeOp. Flipping the sign bit converts signed to
// unsigned order, and the complement converts OP_MIN to OP_MAX and OP_AND to OP_OR. A negative
// sign-magnitude integer is converted to two's complement for a sum, and complemented for OP_MIN
// and OP_MAX.
HOST_DEVICE_INLINE unsigned long long Verify_encodeMergeKey(OperationSpec operation,
                                                            unsigned long long integer) {
    const int isMinOrMax = operation.op == OP_MIN || operation.op == OP_MAX;
    if (isMinOrMax && operation.scalarType == TYPE_S32)
        integer ^= 1ULL << 31;
    if (isMinOrMax && operation.operand == OPERAND_SIGNED)
        integer = Operand_isNegative(operation, integer) ? ~integer : integer | OPERAND_SIGN_BIT;
    else if (Operand_isNegative(operation, integer))
        integer = -Operand_getMagnitude(operation, integer);
    return operation.op == OP_MIN || operation.op == OP_AND ? ~integer : integer;
}

// Returns the ExpectedValue of one update with the operand `integer`. Any operand of an exchange is
// a valid final value, so OP_EXCH records whether `integer` matches `actualBits`, the final value
// of the element's first component. Other ops ignore `actualBits`.
HOST_DEVICE_INLINE ExpectedValue ExpectedValue_createFromUpdate(OperationSpec operation,
                                                                unsigned long long integer,
                                                                unsigned long long actualBits) {
    ExpectedValue expected;
    expected.value = operation.op == OP_EXCH
                         ? integer == Verify_decodeInteger(operation, actualBits)
                         : Verify_encodeMergeKey(operation, integer);
    expected.carry = Operand_isNegative(operation, integer) && expected.value ? ~0U : 0;
    expected.updateCount = 1;
    return expected;
}

HOST_DEVICE_INLINE void ExpectedValue_merge(OperationSpec operation, ExpectedValue *destination,
                                            ExpectedValue source) {
    const unsigned long long oldValue = destination->value;
    switch (ExpectedValue_getMergeOp(operation)) {
    case OP_ADD:
        destination->value += source.value;
        destination->carry += source.carry + (destination->value < oldValue);
        break;
    case OP_MAX: destination->value = oldValue > source.value ? oldValue : source.value; break;
    case OP_XOR: destination->value ^= source.value; break;
    default: destination->value |= source.value; break;
    }
    destination->updateCount += source.updateCount;
}

HOST_DEVICE_INLINE int Verify_hasMixedSigns(OperationSpec operation) {
    return operation.operand == OPERAND_SIGNED && operation.sign == SIGN_MIXED;
}

// Returns the sign for a second verification of OPERAND_SIGNED. With mixed signs, a maximum is
// almost never negative, a minimum almost never positive, and a sum has a loose rounding bound.
HOST_DEVICE_INLINE OperandSign Verify_getSingleSign(OperationSpec operation) {
    return operation.op == OP_MAX ? SIGN_NEGATIVE : SIGN_POSITIVE;
}

// Returns |actualSum - the exact sum|, without rounding the exact sum first. Sets `*exactSum`.
HOST_DEVICE_INLINE double Verify_computeSumError(ExpectedValue expected, double actualSum,
                                                 double *exactSum) {
    const double wordRadix = 4294967296.0;
    const double sumHigh =
        ((int)expected.carry * wordRadix + (double)(expected.value >> 32)) * wordRadix;
    const double sumLow = (double)(expected.value & 0xffffffffU);
    *exactSum = sumHigh + sumLow;
    return fabs(actualSum - sumHigh - sumLow);
}

// Checks a floating-point sum of operands in [-1, 1]. No partial sum exceeds the update count in
// magnitude, so each addition after the first has an error of at most 0.5 ulp of that count.
HOST_DEVICE_INLINE void Verify_checkSignedSum(OperationSpec operation, ExpectedValue expected,
                                              unsigned long long bits, VerifyTotals *totals) {
    const unsigned long long signBit = bits & Scalar_getSignBit(operation.scalarType);
    const double magnitude = Verify_decodeFloat(operation, bits ^ signBit);
    double exactSum;
    const double error =
        Verify_computeSumError(expected, signBit ? -magnitude : magnitude, &exactSum);
    const double tolerance = ldexp(expected.updateCount - 1.0, ilogb((double)expected.updateCount));
    const int isMismatch = magnitude < 0 || error > tolerance;
    totals->exactSum += fabs(exactSum);
    totals->absoluteError += magnitude < 1e300 ? error : fabs(exactSum);
    totals->roundedCount += error > 0 && !isMismatch;
    totals->mismatchCount += (unsigned)isMismatch;
}

// Checks a floating-point sum against a bound on its rounding error. All operands are positive, so
// no partial sum exceeds the final sum, in any order of summation. Each addition therefore has an
// error of at most 0.5 ulp of the final sum, and no error if that sum fits in the significand. A
// larger error counts as a mismatch.
HOST_DEVICE_INLINE void Verify_checkFloatSum(OperationSpec operation, ExpectedValue expected,
                                             unsigned long long bits, VerifyTotals *totals) {
    const double actualSum = Verify_decodeFloat(operation, bits);
    double exactSum;
    const double error = Verify_computeSumError(expected, actualSum, &exactSum);
    const int ulpExponent =
        actualSum > 0 ? ilogb(actualSum) - Scalar_getPrecision(operation.scalarType) + 1 : 0;
    double tolerance = ulpExponent > 0 && actualSum < 1e300
                           ? ldexp((double)expected.updateCount, ulpExponent - 1)
                           : 0;
    if (operation.flushesSubnormals && actualSum >= 0 && actualSum < exactSum)
        tolerance = exactSum;
    // Infinity is accepted if the exact sum plus the rounding bound reaches the largest finite
    // value.
    if (actualSum >= 1e300) {
        const double maxFinite = Verify_decodeFloat(operation, bits - 1);
        const double upperBound = exactSum + ldexp(expected.updateCount * maxFinite,
                                                   -Scalar_getPrecision(operation.scalarType));
        tolerance = upperBound >= maxFinite ? error : 0;
    }
    totals->exactSum += exactSum;
    // An overflow to infinity counts as a relative error of 100%.
    totals->absoluteError += actualSum < 1e300 ? error : exactSum;
    totals->roundedCount += error > 0 && error <= tolerance;
    totals->mismatchCount += error > tolerance;
    totals->lostUpdates += error > tolerance ? exactSum - actualSum : 0;
}

// Compares `bits`, the final value of one component, with `expected`, and updates `totals`.
HOST_DEVICE_INLINE void Verify_checkComponent(OperationSpec operation, ExpectedValue expected,
                                              unsigned long long bits, VerifyTotals *totals) {
    const unsigned long long mask = Scalar_getMask(operation.scalarType);
    totals->updateCount += expected.updateCount;
    if (!expected.updateCount) {
        totals->mismatchCount += bits != Operand_getIdentityBits(operation);
    } else if (operation.op == OP_EXCH) {
        totals->mismatchCount += !expected.value;
    } else if (ExpectedValue_getMergeOp(operation) != OP_ADD) {
        totals->mismatchCount +=
            Verify_encodeMergeKey(operation, Verify_decodeInteger(operation, bits)) !=
            expected.value;
    } else if (Verify_hasMixedSigns(operation)) {
        Verify_checkSignedSum(operation, expected, bits, totals);
    } else if (Scalar_getPrecision(operation.scalarType)) {
        Verify_checkFloatSum(operation, expected, bits, totals);
    } else {
        totals->mismatchCount += bits != (expected.value & mask);
        totals->lostUpdates += (double)((expected.value - bits) & mask);
    }
}

// The finalizer of SplitMix64, a bijection.
HOST_DEVICE_INLINE unsigned long long Verify_mix64(unsigned long long x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
    return x ^ x >> 31;
}

// Returns hash(newBits) - hash(oldBits), for a hash function that depends on `componentIndex`.
//
// Each atomic update returns the value that the previous update stored. The sum of this function
// over a component's updates therefore telescopes to its value for the identity and the final
// value, modulo 2^64. A duplicate, stale or misplaced return value breaks that equality, unless the
// incorrect transitions form a cycle, such as an OP_MAX update that appears to change nothing.
HOST_DEVICE_INLINE unsigned long long Verify_hashTransition(unsigned long long componentIndex,
                                                            unsigned long long oldBits,
                                                            unsigned long long newBits) {
    const unsigned long long key = Verify_mix64(~componentIndex);
    return Verify_mix64(key + newBits) - Verify_mix64(key + oldBits);
}

// Adds `bits`, the final value of one component, to totals->checksum and totals->largeSumCount.
HOST_DEVICE_INLINE void Verify_updateChecksum(OperationSpec operation, unsigned long long bits,
                                              unsigned long long componentIndex,
                                              VerifyTotals *totals) {
    const unsigned long long identityBits = Operand_getIdentityBits(operation);
    if (bits == identityBits)
        return;
    const int precision = Scalar_getPrecision(operation.scalarType);
    totals->checksum += Verify_hashTransition(componentIndex, identityBits, bits);
    totals->largeSumCount += operation.op == OP_ADD && precision &&
                             (Verify_hasMixedSigns(operation) ||
                              Verify_decodeFloat(operation, bits) >= (double)(1ULL << precision));
}
