// packed: privatization with two 16-bit counters per word.
//
// Twice as many targets fit in shared memory as in private.cu. The thread
// whose addition overflows a counter detects this from the return value of
// the atomic, and adds the correction to global memory. Integer addition is
// modular, so the order of the corrections does not affect the result.
#define KERNEL_COMBINES
#define KERNEL_ROOM
#define KERNEL_PACKED
#define KERNEL_RUNS

struct Kernel : Basics {
    __device__ void begin() {
        for (unsigned word = threadIdx.x; word < slots / 2; word += blockDim.x)
            room[word] = 0;
        __syncthreads();
    }

    __device__ void update(unsigned index, Value value) {
        const unsigned slot = index - firstTarget, shift = slot % 2 * 16, addend = value << shift;
        if (slot >= slots || (unsigned)value > 0xffff)
            return red(&table[index], value);
        const unsigned oldWord = atomicAdd_block((unsigned *)&room[slot / 2], addend);
        if ((oldWord >> shift & 0xffff) + value <= 0xffff)
            return;
        red(&table[index], 0x10000);
        // An overflow of the lower counter carries 1 into the upper counter.
        // Subtract that 1, and add 0x10000 if the upper counter overflowed
        // too.
        if (!shift && slot + 1 < targetCount)
            red(&table[index + 1], oldWord + addend < oldWord ? 0xffff : -1);
    }

    __device__ void end() {
        __syncthreads();
        for (unsigned slot = threadIdx.x; slot < min(slots, targetCount); slot += blockDim.x)
            if (const unsigned slotSum = ((unsigned short *)room)[slot])
                red(&table[firstTarget + slot], slotSum);
    }
};
