// A fragment is the part of a row that one thread loads and adds at a time. It is a vector of up
// to 16 bytes if WIDTH is even. Otherwise rows are misaligned, and its elements are 32 columns
// apart, so that the scalar accesses of a warp coalesce.

typedef ComputeType Sum; // f32 for the 16-bit types

constexpr unsigned MAX_FRAGMENT_LENGTH = 16 / sizeof(Value);
constexpr bool IS_VECTORIZED = WIDTH % 2 == 0;
constexpr unsigned FRAGMENT_LENGTH = MIN_OF(MAX_FRAGMENT_LENGTH, IS_VECTORIZED  ? WIDTH &(0 - WIDTH)
                                                                 : WIDTH >= 112 ? 4
                                                                 : WIDTH >= 56  ? 2
                                                                                : 1);
constexpr unsigned WARP_COLUMNS = 32 * FRAGMENT_LENGTH;
constexpr unsigned FRAGMENTS_PER_ROW =
    IS_VECTORIZED ? WIDTH / FRAGMENT_LENGTH
                  : WIDTH / WARP_COLUMNS * 32 + MIN_OF(32, WIDTH % WARP_COLUMNS);

// The number of fragments that a thread loads before it uses the first, so that the loads overlap.
constexpr unsigned FRAGMENT_REGISTERS =
    DIVIDE_ROUND_UP(FRAGMENT_LENGTH * (IS_VECTORIZED ? sizeof(Value) : sizeof(Sum)), 4);
constexpr unsigned BATCH_SIZE = FRAGMENT_REGISTERS >= 4 ? 4 : 8;

typedef Array<Value, FRAGMENT_LENGTH> Fragment;
typedef Array<Sum, FRAGMENT_LENGTH> Sums;

// Returns the column of element `i` of fragment `part` of a row. It may be WIDTH or more.
DEVICE_INLINE unsigned getColumn(unsigned part, unsigned i) {
    return IS_VECTORIZED ? part * FRAGMENT_LENGTH + i
                         : part / 32 * WARP_COLUMNS + i * 32 + part % 32;
}

DEVICE_INLINE bool isColumnValid(unsigned part, unsigned i) {
    return IS_VECTORIZED || i == 0 || getColumn(part, i) < WIDTH;
}

DEVICE_INLINE Fragment loadFragment(const Call &call, unsigned position, unsigned part) {
    const size_t first = (size_t)position * WIDTH + getColumn(part, 0);
    if (IS_VECTORIZED)
        return call.loadValues<FRAGMENT_LENGTH>(first);
    Fragment fragment = {};
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
        if (isColumnValid(part, i))
            fragment[i] = call.loadValues<1>(first + i * 32)[0];
    return fragment;
}

DEVICE_INLINE Sums convertToSums(Fragment fragment) {
    Sums sums;
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
        sums[i] = toComputeType(fragment[i]);
    return sums;
}

DEVICE_INLINE Fragment convertToFragment(Sums sums) {
    Fragment fragment;
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
        fragment[i] = toScalarType(sums[i]);
    return fragment;
}

DEVICE_INLINE void operator+=(Sums &sums, Sums addends) {
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
        sums[i] += addends[i];
}

DEVICE_INLINE bool hasNonzero(Sums sums) {
    bool isNonzero = false;
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
        isNonzero |= sums[i] != 0;
    return isNonzero;
}

DEVICE_INLINE void addToOutput(const Call &call, unsigned row, unsigned part, Fragment fragment) {
    Value *address = call.getOutput() + (size_t)row * PITCH + getColumn(part, 0);
    if (IS_VECTORIZED && call.isAligned)
        return addAtomically(address, fragment);
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
        if (isColumnValid(part, i))
            addElement(call, address + i * (IS_VECTORIZED ? 1 : 32), fragment[i]);
}

// Calls visit(row, part, fragment) for every fragment of every update whose index is in range. All
// threads of a grid with blocks of BLOCK_SIZE call it.
template <unsigned BLOCK_SIZE, typename Visitor>
DEVICE_INLINE void forEachFragment(const Call &call, Visitor visit) {
    constexpr unsigned STEP = BLOCK_SIZE * BATCH_SIZE;
    const size_t totalCount = (size_t)call.count * FRAGMENTS_PER_ROW;
    for (size_t first = (size_t)blockIdx.x * STEP; first < totalCount; first += gridDim.x * STEP) {
        const unsigned firstPosition = first / FRAGMENTS_PER_ROW,
                       threadOffset = first % FRAGMENTS_PER_ROW + threadIdx.x;
        Index indices[BATCH_SIZE];
        Fragment fragments[BATCH_SIZE];
#pragma unroll
        for (unsigned i = 0; i < BATCH_SIZE; i++) {
            const unsigned offset = threadOffset + i * BLOCK_SIZE,
                           position =
                               min(firstPosition + offset / FRAGMENTS_PER_ROW, call.count - 1);
            indices[i] = call.loadIndex(position);
            fragments[i] = loadFragment(call, position, offset % FRAGMENTS_PER_ROW);
        }
        const unsigned remainingCount = min(totalCount - first, (size_t)STEP);
#pragma unroll
        for (unsigned i = 0; i < BATCH_SIZE; i++) {
            const unsigned row = call.convertToRow(indices[i]);
            if (threadIdx.x + i * BLOCK_SIZE < remainingCount && row != NO_ROW)
                visit(row, (threadOffset + i * BLOCK_SIZE) % FRAGMENTS_PER_ROW, fragments[i]);
        }
    }
}
