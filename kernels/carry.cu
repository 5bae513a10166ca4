// carry: a 64-bit add as two 32-bit atomics.
//
// Shared memory has no 64-bit add, so the compiler generates a CAS loop, which
// retries under contention. Here the thread whose addition overflows the low
// word detects this from the old value, and carries 1 into the high word. The
// pair is not atomic: read the sum only after all updates have completed.
#define KERNEL_TWO_WORDS

struct Kernel : Basics {
    __device__ void update(unsigned index, Value value) {
        unsigned *words = (unsigned *)&table[index]; // little-endian
        const unsigned low = value, oldLow = atomAdd(&words[0], low);
        const unsigned high = (value >> 32) + (oldLow + low < oldLow);
        if (high)
            redAdd(&words[1], high);
    }
};
