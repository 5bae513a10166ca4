// sort: a counting sort of all indices, then a segmented reduction.
//
// The values are not moved: they are gathered in sorted order, so each output
// row is updated about once. This is effective for wide rows, which amortize
// the sort, and for an output that exceeds L2.
#define KERNEL_PASSES

constexpr unsigned BLOCK_SIZE = 512, ITEMS_PER_THREAD = 4,
                   TILE_SIZE = BLOCK_SIZE * ITEMS_PER_THREAD, SLOT_BITS = 12;
// Several threads reduce a long row. With a 16-bit type, their atomics would
// each round, so a row of LONG_ROW_LENGTH updates or more accumulates in f32.
constexpr bool HAS_LONG_ROWS = sizeof(Value) < sizeof(Sum);
constexpr unsigned LONG_ROW_LENGTH = 128,
                   LONG_ROW_BYTES = HAS_LONG_ROWS ? SUM_ROW_LENGTH * sizeof(Sum) + 4 : 0;

struct Workspace {
    const Call call;
    unsigned longRowCapacity;
    unsigned *entryCount, *offsets; // `offsets` has a row's count, and later its first entry
    Sum *longSums;
    unsigned *longRows, *ranks; // an update's rank is its index among those of its row
    Entry *entries;             // the row of a long row is rowCount + its index in `longRows`

    DEVICE_INLINE Workspace(const Call &call)
        : call(call), longRowCapacity(HAS_LONG_ROWS ? call.count / LONG_ROW_LENGTH : 0),
          entryCount(call.getWorkspace<unsigned>()), offsets(entryCount + 32),
          longSums((Sum *)(offsets + DIVIDE_ROUND_UP(call.rowCount, 32) * 32)),
          longRows((unsigned *)(longSums + (size_t)longRowCapacity * SUM_ROW_LENGTH)),
          ranks(longRows + longRowCapacity),
          entries((Entry *)(((size_t)(ranks + call.count) + 7) / 8 * 8)) {}

    DEVICE_INLINE void add(unsigned row, unsigned part, Sums sums) const {
        if (HAS_LONG_ROWS && row >= call.rowCount)
            addToSumRow(longSums + (size_t)(row - call.rowCount) * SUM_ROW_LENGTH, part, sums);
        else
            addToOutput(call, row, part, convertToFragment(sums));
    }
};

constexpr unsigned LONG_ROW_FLAG = 1U << 31; // in Workspace.offsets

DEVICE_INLINE void clearCounts(const Call &call) {
    const Workspace workspace(call);
    clearGlobal(workspace.entryCount, (char *)workspace.longRows - (char *)workspace.entryCount);
}

struct RankTable {
    unsigned rows[1 << SLOT_BITS], counts[1 << SLOT_BITS];
};

// A hash table in shared memory limits a row to about one global atomic per tile.
DEVICE_INLINE void rankUpdates(const Call &call) {
    const Workspace workspace(call);
    RankTable &table = *(RankTable *)dynamicShared;
    for (unsigned first = blockIdx.x * TILE_SIZE; first < call.count;
         first += gridDim.x * TILE_SIZE) {
        unsigned rows[ITEMS_PER_THREAD], ranks[ITEMS_PER_THREAD], bases[ITEMS_PER_THREAD];
        bool isCached[ITEMS_PER_THREAD];
#pragma unroll
        for (unsigned i = 0; i < ITEMS_PER_THREAD; i++) {
            const unsigned position = first + i * BLOCK_SIZE + threadIdx.x;
            rows[i] = position < call.count ? call.convertToRow(call.loadIndex(position)) : NO_ROW;
        }
        for (unsigned slot = threadIdx.x; slot < 1 << SLOT_BITS; slot += BLOCK_SIZE)
            table.rows[slot] = NO_ROW, table.counts[slot] = 0;
        __syncthreads();
#pragma unroll
        for (unsigned i = 0; i < ITEMS_PER_THREAD; i++) {
            const unsigned slot = hashRow<SLOT_BITS>(rows[i]),
                           owner = atomicCAS(&table.rows[slot], NO_ROW, rows[i]);
            isCached[i] = rows[i] != NO_ROW && (owner == NO_ROW || owner == rows[i]);
            ranks[i] = isCached[i] ? atomicAdd(&table.counts[slot], 1) : 0;
        }
        __syncthreads();
#pragma unroll
        for (unsigned i = 0; i < ITEMS_PER_THREAD; i++)
            if (rows[i] != NO_ROW && ranks[i] == 0)
                bases[i] = atomicAdd(&workspace.offsets[rows[i]],
                                     isCached[i] ? table.counts[hashRow<SLOT_BITS>(rows[i])] : 1);
#pragma unroll
        for (unsigned i = 0; i < ITEMS_PER_THREAD; i++)
            if (isCached[i] && ranks[i] == 0)
                table.counts[hashRow<SLOT_BITS>(rows[i])] = bases[i];
        __syncthreads();
#pragma unroll
        for (unsigned i = 0; i < ITEMS_PER_THREAD; i++)
            if (rows[i] != NO_ROW)
                workspace.ranks[first + i * BLOCK_SIZE + threadIdx.x] =
                    ranks[i] + (isCached[i] ? table.counts[hashRow<SLOT_BITS>(rows[i])] : bases[i]);
        __syncthreads();
    }
}

// The rows need only be contiguous, not in order, so an atomic replaces a scan across blocks.
DEVICE_INLINE void allocateRows(const Call &call) {
    __shared__ unsigned blockOffset;
    const Workspace workspace(call);
    for (unsigned first = blockIdx.x * TILE_SIZE; first < call.rowCount;
         first += gridDim.x * TILE_SIZE) {
        const unsigned firstRow = first + threadIdx.x * 4;
        uint4 *address = (uint4 *)&workspace.offsets[firstRow];
        auto counts = bitCast<Array<unsigned, 4>>(firstRow < call.rowCount ? *address : uint4{});
        const Prefix prefix = scanBlock(counts[0] + counts[1] + counts[2] + counts[3]);
        if (threadIdx.x == 0)
            blockOffset = atomicAdd(workspace.entryCount, prefix.total);
        __syncthreads();
#pragma unroll
        for (unsigned i = 0, offset = blockOffset + prefix.exclusive; i < 4; i++) {
            const unsigned rowLength = counts[i];
            const bool isLong = HAS_LONG_ROWS && rowLength >= LONG_ROW_LENGTH;
            if (isLong)
                workspace.longRows[offset / LONG_ROW_LENGTH] = firstRow + i;
            counts[i] = offset | (isLong ? LONG_ROW_FLAG : 0);
            offset += rowLength;
        }
        if (firstRow < call.rowCount)
            *address = bitCast<uint4>(counts);
    }
}

DEVICE_INLINE void writeEntries(const Call &call) {
    const Workspace workspace(call);
    for (unsigned position = getGridThreadIndex(); position < call.count;
         position += getGridThreadCount()) {
        const unsigned row = call.convertToRow(call.loadIndex(position));
        if (row == NO_ROW)
            continue;
        const unsigned word = workspace.offsets[row], offset = word & ~LONG_ROW_FLAG;
        workspace.entries[offset + workspace.ranks[position]] = {
            word & LONG_ROW_FLAG ? call.rowCount + offset / LONG_ROW_LENGTH : row, position};
    }
}

DEVICE_INLINE void reduceRows(const Call &call) {
    constexpr unsigned MAX_SPAN_LENGTH = 64;
    const Workspace workspace(call);
    // The span length gives every thread the same number of spans.
    const unsigned entryCount = *workspace.entryCount,
                   groupCount = max(1U, getGridThreadCount() / FRAGMENTS_PER_ROW),
                   roundCount = entryCount / (groupCount * MAX_SPAN_LENGTH) + 1,
                   spanLength = max(16U, DIVIDE_ROUND_UP(entryCount, roundCount * groupCount));
    for (unsigned thread = getGridThreadIndex(); thread < groupCount * FRAGMENTS_PER_ROW;
         thread += getGridThreadCount())
        for (unsigned first = thread / FRAGMENTS_PER_ROW * spanLength; first < entryCount;
             first += groupCount * spanLength)
            reduceEntries(call, workspace, workspace.entries, first,
                          min(entryCount, first + spanLength), thread % FRAGMENTS_PER_ROW);
}

// The sums of an unused element of `longRows` are zero.
DEVICE_INLINE void mergeLongRows(const Call &call) {
    const Workspace workspace(call);
    for (size_t i = getGridThreadIndex(); i < (size_t)workspace.longRowCapacity * FRAGMENTS_PER_ROW;
         i += getGridThreadCount()) {
        const unsigned slot = i / FRAGMENTS_PER_ROW, part = i % FRAGMENTS_PER_ROW;
        const Sums sums = loadFromSumRow(workspace.longSums + (size_t)slot * SUM_ROW_LENGTH, part);
        if (hasNonzero(sums))
            addToOutput(call, workspace.longRows[slot], part, convertToFragment(sums));
    }
}

#define WORKSPACE_SIZES 512, 4, 12 + DIVIDE_ROUND_UP(LONG_ROW_BYTES, LONG_ROW_LENGTH)
#define PASSES(PASS)                                                                               \
    PASS(clearCounts, BLOCK_SIZE, 2, 0, 0)                                                         \
    PASS(rankUpdates, BLOCK_SIZE, 3, sizeof(RankTable), 0)                                         \
    PASS(allocateRows, BLOCK_SIZE, 4, 0, 0)                                                        \
    PASS(writeEntries, BLOCK_SIZE, 4, 0, 0)                                                        \
    PASS(reduceRows, 256, 4, 0, 0)                                                                 \
    PASS(mergeLongRows, BLOCK_SIZE, 2 * HAS_LONG_ROWS, 0, 0)
