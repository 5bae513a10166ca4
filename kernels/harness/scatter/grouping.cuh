// Building blocks of the strategies that group updates by row.

// Sums consecutive fragments of one row in registers, and adds each run's sum to a destination.
template <typename DestinationType> struct RunAccumulator {
    const DestinationType destination; // nested reference members can hang the CUDA 13.0 compiler
    unsigned part;
    unsigned row = NO_ROW;
    Sums sums = {};

    DEVICE_INLINE void flush() {
        if (row != NO_ROW)
            destination.add(row, part, sums);
        sums = {};
    }

    DEVICE_INLINE void add(unsigned nextRow, Fragment fragment) {
        if (nextRow != row)
            flush();
        row = nextRow;
        sums += convertToSums(fragment);
    }
};

struct alignas(8) Entry {
    unsigned row, position;
};

// Adds fragment `part` of entries[begin, end) to `destination`, with one atomic per run of a row.
template <typename DestinationType>
DEVICE_INLINE void reduceEntries(const Call &call, const DestinationType &destination,
                                 const Entry *entries, unsigned begin, unsigned end,
                                 unsigned part) {
    RunAccumulator<DestinationType> run = {destination, part};
    for (unsigned first = begin; first < end; first += BATCH_SIZE) {
        unsigned rows[BATCH_SIZE];
        Fragment fragments[BATCH_SIZE];
#pragma unroll
        for (unsigned i = 0; i < BATCH_SIZE; i++) {
            const Entry entry = entries[min(first + i, end - 1)];
            rows[i] = first + i < end ? entry.row : NO_ROW;
            fragments[i] = loadFragment(call, entry.position, part);
        }
#pragma unroll
        for (unsigned i = 0; i < BATCH_SIZE; i++)
            run.add(rows[i], fragments[i]);
    }
    run.flush();
}

struct Prefix {
    unsigned exclusive, total;
};

// Returns the sum of `addend` over the lower threads of the block, and over all of them. Every
// thread must call it, and a barrier must separate two calls.
DEVICE_INLINE Prefix scanBlock(unsigned addend) {
    __shared__ unsigned warpTotals[32];
    const unsigned lane = threadIdx.x % 32;
    const auto scanWarp = [=](unsigned sum) {
#pragma unroll
        for (unsigned distance = 1; distance < 32; distance *= 2) {
            const unsigned lowerSum = __shfl_up_sync(~0U, sum, distance);
            sum += lane >= distance ? lowerSum : 0;
        }
        return sum;
    };
    const unsigned inclusive = scanWarp(addend);
    if (lane == 31)
        warpTotals[threadIdx.x / 32] = inclusive;
    __syncthreads();
    const unsigned warpTotal = lane < blockDim.x / 32 ? warpTotals[lane] : 0,
                   warpInclusive = scanWarp(warpTotal);
    return {__shfl_sync(~0U, warpInclusive - warpTotal, threadIdx.x / 32) + inclusive - addend,
            __shfl_sync(~0U, warpInclusive, 31)};
}

// Maps a row to [0, 2^BITS). The first 2^BITS rows do not collide.
template <unsigned BITS> DEVICE_INLINE unsigned hashRow(unsigned row) {
    return (row + ((row >> BITS) * 0x9e3779b9U >> (32 - BITS))) % (1U << BITS);
}
