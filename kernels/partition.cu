// partition: partition the updates by row range, then reduce in shared memory.
//
// The first pass sorts each tile of updates into buckets of consecutive rows.
// In the second, a block collects one bucket from many tiles, and all rows of
// that bucket fit in its shared memory. This is effective for a width of 1 with
// too many rows to privatize, where every update would be a random L2 access.
#define KERNEL_PASSES
#define KERNEL_COPIES
#define KERNEL_UNIT_WIDTH

constexpr unsigned BLOCK_SIZE = 512, REDUCE_BLOCK_SIZE = 1024, MAX_BUCKETS = BLOCK_SIZE - 1,
                   TILE_SIZE = !LOADS_VALUES        ? 6144
                               : sizeof(Value) <= 4 ? 8192
                                                    : 4096,
                   RUN_LENGTH = 4, RUN_COUNT = TILE_SIZE / BLOCK_SIZE / RUN_LENGTH,
                   MAX_BUCKET_BYTES = 128 << 10;

struct alignas(32) Tile {
    unsigned short keys[TILE_SIZE]; // the row within its bucket
    Value values[LOADS_VALUES ? TILE_SIZE : 16];
    unsigned short offsets[MAX_BUCKETS + 1]; // the first entry of each bucket
};

struct Buckets {
    unsigned shift, count; // a row's bucket is row >> shift; later rows are updated directly

    DEVICE_INLINE Buckets(const Call &call) {
        const unsigned maxBytes = min(call.maxSharedBytes - BLOCK_SIZE * 4, MAX_BUCKET_BYTES);
        // The largest buckets that fit, but about 32 or more, to spread the shared-memory atomics.
        shift = min(31 - __clz(maxBytes / sizeof(Sum)), 32 - __clz((call.rowCount - 1) / 32));
        count = min(MAX_BUCKETS, ((call.rowCount - 1) >> shift) + 1);
    }
};

template <bool IS_FULL>
DEVICE_INLINE void sortTile(const Call &call, const Buckets buckets, unsigned first, Tile &tile,
                            unsigned *counts) {
    Array<unsigned, RUN_LENGTH> rows[RUN_COUNT];
    Array<Value, RUN_LENGTH> values[RUN_COUNT];
    const auto getPosition = [=](unsigned run) {
        return first + (run * BLOCK_SIZE + threadIdx.x) * RUN_LENGTH;
    };
#pragma unroll
    for (unsigned run = 0; run < RUN_COUNT; run++) {
        Array<Index, RUN_LENGTH> indices;
        if (IS_FULL)
            indices = call.loadIndices<RUN_LENGTH>(getPosition(run));
#pragma unroll
        for (unsigned i = 0, position = getPosition(run); i < RUN_LENGTH; i++, position++)
            rows[run][i] = IS_FULL                 ? call.convertToRow(indices[i])
                           : position < call.count ? call.convertToRow(call.loadIndex(position))
                                                   : NO_ROW;
    }
    counts[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (unsigned run = 0; run < RUN_COUNT; run++) {
        if (IS_FULL)
            values[run] = call.loadValues<RUN_LENGTH>(getPosition(run));
#pragma unroll
        for (unsigned i = 0; i < RUN_LENGTH; i++) {
            if (!IS_FULL && rows[run][i] != NO_ROW)
                values[run][i] = call.loadValues<1>(getPosition(run) + i)[0];
            atomicAdd(&counts[min(rows[run][i] >> buckets.shift, buckets.count)], 1);
        }
    }
    __syncthreads();
    tile.offsets[threadIdx.x] = counts[threadIdx.x] = scanBlock(counts[threadIdx.x]).exclusive;
    __syncthreads();
#pragma unroll
    for (unsigned item = 0; item < RUN_COUNT * RUN_LENGTH; item++) {
        const unsigned row = rows[item / RUN_LENGTH][item % RUN_LENGTH],
                       entry = atomicAdd(&counts[min(row >> buckets.shift, buckets.count)], 1);
        tile.keys[entry] = row & ((1U << buckets.shift) - 1);
        if (LOADS_VALUES)
            tile.values[entry] = values[item / RUN_LENGTH][item % RUN_LENGTH];
    }
    __syncthreads();
}

DEVICE_INLINE void partitionTiles(const Call &call) {
    const Buckets buckets(call);
    Tile &tile = *(Tile *)dynamicShared;
    for (unsigned first = blockIdx.x * TILE_SIZE; first < call.count;
         first += gridDim.x * TILE_SIZE) {
        if (first + TILE_SIZE <= call.count)
            sortTile<true>(call, buckets, first, tile, (unsigned *)(&tile + 1));
        else
            sortTile<false>(call, buckets, first, tile, (unsigned *)(&tile + 1));
        const unsigned usedBytes = (char *)&tile.offsets[buckets.count + 1] - (char *)&tile;
        for (unsigned i = threadIdx.x; i * 16 < usedBytes; i += BLOCK_SIZE)
            ((uint4 *)&getStrategyWorkspace<Tile>(call)[first / TILE_SIZE])[i] =
                ((uint4 *)&tile)[i];
    }
    if (call.rowCount > buckets.count << buckets.shift) {
        const Destination destination(call);
        forEachFragment<BLOCK_SIZE>(call, [&](unsigned row, unsigned, Fragment fragment) {
            if (row >> buckets.shift >= buckets.count)
                destination.addFragment(row, 0, fragment);
        });
    }
}

// Adds the entries [begin, end) of `tile` to `sums`, with a group of `groupSize` threads.
constexpr unsigned VECTORS_IN_FLIGHT = !LOADS_VALUES ? 4 : sizeof(Value) <= 4 ? 2 : 1;
DEVICE_INLINE void addEntries(const Tile &tile, unsigned begin, unsigned end, unsigned groupSize,
                              Sum *sums) {
    for (unsigned first = (begin / 8 + threadIdx.x % groupSize) * 8; first < end;
         first += groupSize * 8 * VECTORS_IN_FLIGHT) {
        Array<unsigned short, 8> keys[VECTORS_IN_FLIGHT];
        Array<Value, 8> values[VECTORS_IN_FLIGHT];
#pragma unroll
        for (unsigned i = 0, entry = first; i < VECTORS_IN_FLIGHT; i++, entry += groupSize * 8) {
            if (entry < end)
                keys[i] = loadStreaming((const Array<unsigned short, 8> *)&tile.keys[entry]);
            if (entry < end && LOADS_VALUES)
                values[i] = loadStreaming((const Array<Value, 8> *)&tile.values[entry]);
        }
#pragma unroll
        for (unsigned i = 0, entry = first; i < VECTORS_IN_FLIGHT; i++, entry += groupSize * 8)
#pragma unroll
            for (unsigned j = 0; j < 8; j++)
                if (entry + j - begin < end - begin)
                    atomicAdd(&sums[keys[i][j]], LOADS_VALUES ? toComputeType(values[i][j]) : 1);
    }
}

// The blocks divide the buckets in proportion to their sizes in a sample of the tiles.
DEVICE_INLINE void reduceBuckets(const Call &call) {
    constexpr unsigned SAMPLE_SIZE = 32;
    const Destination destination(call);
    const Buckets buckets(call);
    const Tile *tiles = getStrategyWorkspace<Tile>(call);
    const unsigned tileCount = DIVIDE_ROUND_UP(call.count, TILE_SIZE);
    unsigned *starts = (unsigned *)dynamicShared;
    Sum *sums = (Sum *)(starts + BLOCK_SIZE);
    if (threadIdx.x <= buckets.count) {
        unsigned start = threadIdx.x; // no bucket has a size of 0
#pragma unroll 16
        for (unsigned i = 0; i < SAMPLE_SIZE; i++)
            start += tiles[tileCount * i / SAMPLE_SIZE].offsets[threadIdx.x];
        starts[threadIdx.x] = start;
    }
    for (unsigned i = threadIdx.x; i < 1U << buckets.shift; i += REDUCE_BLOCK_SIZE)
        sums[i] = 0;
    __syncthreads();
    const unsigned low = starts[buckets.count] * blockIdx.x / gridDim.x,
                   high = starts[buckets.count] * (blockIdx.x + 1) / gridDim.x;
    for (unsigned bucket = 0; bucket < buckets.count && starts[bucket] < high; bucket++) {
        const unsigned start = starts[bucket], size = starts[bucket + 1] - start;
        if (start + size <= low)
            continue;
        const unsigned firstTile = (size_t)tileCount * (max(low, start) - start) / size,
                       endTile = (size_t)tileCount * min(high - start, size) / size,
                       groupSize = 1U << min(5, 32 - __clz((size / SAMPLE_SIZE + 16) /
                                                           (8 * VECTORS_IN_FLIGHT)));
        for (unsigned i = firstTile + threadIdx.x / groupSize; i < endTile;
             i += REDUCE_BLOCK_SIZE / groupSize)
            addEntries(tiles[i], tiles[i].offsets[bucket], tiles[i].offsets[bucket + 1], groupSize,
                       sums);
        __syncthreads();
        for (unsigned i = threadIdx.x; i < 1U << buckets.shift; i += REDUCE_BLOCK_SIZE) {
            if (sums[i] != 0)
                destination.add((bucket << buckets.shift) + i, 0, {sums[i]});
            sums[i] = 0;
        }
        __syncthreads();
    }
}

#define WORKSPACE_SIZES sizeof(Tile), 0, DIVIDE_ROUND_UP(sizeof(Tile), TILE_SIZE)
#define PASSES(PASS)                                                                               \
    PASS(partitionTiles, BLOCK_SIZE, LOADS_VALUES ? 2 : 3, sizeof(Tile) + BLOCK_SIZE * 4, 0)       \
    PASS(reduceBuckets, REDUCE_BLOCK_SIZE, 1, MAX_BUCKET_BYTES + BLOCK_SIZE * 4, 0)
