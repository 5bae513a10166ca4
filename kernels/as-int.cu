// as-int: floating-point min and max with one integer atomic.
//
// Floats with a clear sign bit are ordered like signed integers. Those with a
// set sign bit are ordered like unsigned integers in reverse, and as unsigned
// integers they exceed all others. The sign of `value` selects the atomic.
//
// Test the sign bit, not `value >= 0`, which is also true for -0. The order is
// -NaN < -inf < -0 < +0 < +inf < +NaN, so unlike fmaxf this can store a NaN.
#define KERNEL_AS_INTEGER
#define KERNEL_DIRECT

struct Kernel : Basics {
    __device__ void update(unsigned index, Value value) {
        const bool isMax = identity() < 0; // a compile-time constant
        const SignedWord bits = bitCast<SignedWord>(value);
        SignedWord *asSigned = (SignedWord *)&table[index];
        Word *asUnsigned = (Word *)&table[index];
        if (bits >= 0)
            isMax ? redMax(asSigned, bits) : redMin(asSigned, bits);
        else
            isMax ? redMin(asUnsigned, bits) : redMax(asUnsigned, bits);
    }
};
