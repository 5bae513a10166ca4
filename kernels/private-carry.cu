// private-carry: privatization of 64-bit sums, with 32-bit atomics.
//
// This is private.cu with the addition of carry.cu in shared memory, instead
// of the compiler's CAS loop. Global memory has a native 64-bit add.
#define KERNEL_COMBINES
#define KERNEL_ROOM
#define KERNEL_RUNS
#define KERNEL_TWO_WORDS

struct Kernel : Basics {
    __device__ void begin() {
        for (unsigned slot = threadIdx.x; slot < slots; slot += blockDim.x)
            room[slot] = 0;
        __syncthreads();
    }

    __device__ void update(unsigned index, Value value) {
        const unsigned slot = index - firstTarget;
        if (slot >= slots)
            return red(&table[index], value);
        unsigned *words = (unsigned *)&room[slot]; // little-endian
        const unsigned low = value, oldLow = atomicAdd_block(&words[0], low);
        const unsigned high = (value >> 32) + (oldLow + low < oldLow);
        if (high)
            atomicAdd_block(&words[1], high);
    }

    __device__ void end() {
        __syncthreads();
        for (unsigned slot = threadIdx.x; slot < slots; slot += blockDim.x)
            if (room[slot])
                red(&table[firstTarget + slot], room[slot]);
    }
};
