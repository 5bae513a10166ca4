// tile: each block sorts a tile of indices in shared memory, then reduces it.
//
// The sort brings together the updates of a row, so a tile needs about one
// atomic per distinct row. This is effective for rows of 64 bytes or more if a
// few rows receive many of the updates. It needs one pass and no workspace.
#define KERNEL_PASSES
#define KERNEL_COPIES

constexpr unsigned BLOCK_SIZE = 512, TILE_BITS = 12, MAX_TILE_SIZE = 1 << TILE_BITS,
                   ITEMS_PER_THREAD = MAX_TILE_SIZE / BLOCK_SIZE;
// Blocks divide a wide row into slices, so that tiles remain large.
constexpr unsigned SLICE_SIZE = FRAGMENTS_PER_ROW < 64 ? FRAGMENTS_PER_ROW : 32,
                   SLICE_COUNT = DIVIDE_ROUND_UP(FRAGMENTS_PER_ROW, SLICE_SIZE);

struct Tile {
    unsigned offsets[MAX_TILE_SIZE]; // by the hash of a row
    Entry entries[MAX_TILE_SIZE];
};

// A counting sort of the updates [begin, end). Returns the number of entries.
DEVICE_INLINE unsigned sortTile(const Call &call, Tile &tile, unsigned begin, unsigned end) {
    unsigned rows[ITEMS_PER_THREAD], threadTotal = 0;
#pragma unroll
    for (unsigned i = 0, slot = threadIdx.x; i < ITEMS_PER_THREAD; i++, slot += BLOCK_SIZE) {
        rows[i] = begin + slot < end ? call.convertToRow(call.loadIndex(begin + slot)) : NO_ROW;
        tile.offsets[slot] = 0;
    }
    __syncthreads();
#pragma unroll
    for (const unsigned row : rows)
        if (row != NO_ROW)
            atomicAdd(&tile.offsets[hashRow<TILE_BITS>(row)], 1);
    __syncthreads();
    for (unsigned slot = threadIdx.x; slot < MAX_TILE_SIZE; slot += BLOCK_SIZE)
        threadTotal += tile.offsets[slot];
    Prefix prefix = scanBlock(threadTotal);
    for (unsigned slot = threadIdx.x; slot < MAX_TILE_SIZE; slot += BLOCK_SIZE) {
        const unsigned slotCount = tile.offsets[slot];
        tile.offsets[slot] = prefix.exclusive;
        prefix.exclusive += slotCount;
    }
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < ITEMS_PER_THREAD; i++)
        if (rows[i] != NO_ROW)
            tile.entries[atomicAdd(&tile.offsets[hashRow<TILE_BITS>(rows[i])], 1)] = {
                rows[i], begin + i * BLOCK_SIZE + threadIdx.x};
    __syncthreads();
    return prefix.total;
}

DEVICE_INLINE void reduceTiles(const Call &call) {
    constexpr unsigned GROUP_COUNT = BLOCK_SIZE / SLICE_SIZE;
    const Destination destination(call);
    Tile &tile = *(Tile *)dynamicShared;
    // The tile size gives every block the same number of slices.
    const unsigned roundCount = DIVIDE_ROUND_UP(
                       DIVIDE_ROUND_UP(call.count, MAX_TILE_SIZE) * SLICE_COUNT, gridDim.x),
                   tileCount = roundCount * gridDim.x / SLICE_COUNT,
                   tileSize = DIVIDE_ROUND_UP(call.count, tileCount);
    for (unsigned slice = blockIdx.x; slice < tileCount * SLICE_COUNT; slice += gridDim.x) {
        const unsigned begin = slice / SLICE_COUNT * tileSize,
                       entryCount = sortTile(call, tile, begin, min(call.count, begin + tileSize)),
                       groupLength = DIVIDE_ROUND_UP(entryCount, GROUP_COUNT),
                       first = threadIdx.x / SLICE_SIZE * groupLength,
                       part = slice % SLICE_COUNT * SLICE_SIZE + threadIdx.x % SLICE_SIZE;
        if (part < FRAGMENTS_PER_ROW)
            reduceEntries(call, destination, tile.entries, first,
                          min(entryCount, first + groupLength), part);
    }
}

#define PASSES(PASS) PASS(reduceTiles, BLOCK_SIZE, 2, sizeof(Tile), 0)
