// Divisors of integers.
#pragma once

#include <stdint.h>

// On many processors, a 32-bit division is several times as fast as a 64-bit one.
static inline uint64_t Integer_divide(uint64_t dividend, uint64_t divisor) {
    return (dividend | divisor) >> 32 ? dividend / divisor : (uint32_t)dividend / (uint32_t)divisor;
}

// The greatest common divisor. It is the other argument if one is 0.
static inline uint64_t Integer_computeGcd(uint64_t left, uint64_t right) {
    while (right) {
        const uint64_t remainder = left - Integer_divide(left, right) * right;
        left = right;
        right = remainder;
    }
    return left;
}

// The largest divisor of `value` that is at most `limit`. Both are at least 1.
static inline uint64_t Integer_findLargestDivisor(uint64_t value, uint64_t limit) {
    for (uint64_t divisor = value < limit ? value : limit; divisor > 1; divisor--)
        if (value % divisor == 0)
            return divisor;
    return 1;
}
