// The destination of a strategy's partial sums. With COPIES of 0 it is the output. Otherwise it is
// up to COPIES tables of sums in the workspace, which one pass clears and another adds to the
// output. Several copies divide the contention, and even one accumulates 16-bit types in f32.

// A row of sums is padded to 16 bytes, and ordered so that the vector atomics of a warp coalesce.
constexpr unsigned SUM_VECTOR_LENGTH = MIN_OF(FRAGMENT_LENGTH, 16 / sizeof(Sum));
constexpr unsigned SUM_ROW_LENGTH =
    WIDTH <= 2 ? WIDTH : DIVIDE_ROUND_UP(FRAGMENTS_PER_ROW * FRAGMENT_LENGTH, 4) * 4;
typedef Array<Sum, SUM_VECTOR_LENGTH> SumVector;
typedef Array<SumVector, FRAGMENT_LENGTH / SUM_VECTOR_LENGTH> SumVectors;

DEVICE_INLINE void addToSumRow(Sum *sumRow, unsigned part, Sums sums) {
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH / SUM_VECTOR_LENGTH; i++)
        addAtomically(sumRow + (i * FRAGMENTS_PER_ROW + part) * SUM_VECTOR_LENGTH,
                      bitCast<SumVectors>(sums)[i]);
}

DEVICE_INLINE Sums loadFromSumRow(const Sum *sumRow, unsigned part) {
    SumVectors vectors;
#pragma unroll
    for (unsigned i = 0; i < FRAGMENT_LENGTH / SUM_VECTOR_LENGTH; i++)
        vectors[i] = loadStreaming((const SumVector *)sumRow + i * FRAGMENTS_PER_ROW + part);
    return bitCast<Sums>(vectors);
}

// Copies that are closer together than COPY_SPACING_BYTES would share an L2 slice. A table of more
// than REPLICATION_BYTES has one copy, so that the copies fit in L2.
constexpr unsigned COPY_SPACING_BYTES = 4096 + 128, REPLICATION_BYTES = 8 << 20;

// The layout of up to `maxCount` copies of a table of `tableBytes`. In total they occupy at most
// REPLICATION_BYTES + tableBytes.
struct Replicas {
    size_t pitchBytes;
    unsigned count;

    DEVICE_INLINE Replicas(size_t tableBytes, unsigned maxCount)
        : pitchBytes(DIVIDE_ROUND_UP(tableBytes, COPY_SPACING_BYTES) * COPY_SPACING_BYTES),
          count(min(maxCount, pitchBytes < REPLICATION_BYTES
                                  ? REPLICATION_BYTES / (unsigned)pitchBytes
                                  : 1)) {}

    template <typename Element> DEVICE_INLINE Element *getCopy(Element *first, unsigned i) const {
        return first + i * (pitchBytes / sizeof(Element));
    }

    template <typename Element> DEVICE_INLINE Element *getCopyOfWarp(Element *first) const {
        return getCopy(first, getGridThreadIndex() / 32 % count);
    }
};

#if HAS_COPIES
DEVICE_INLINE Replicas getSumReplicas(const Call &call) {
    return Replicas((size_t)call.rowCount * SUM_ROW_LENGTH * sizeof(Sum), COPIES);
}

struct Destination {
    Sum *copy;

    DEVICE_INLINE Destination(const Call &call)
        : copy(getSumReplicas(call).getCopyOfWarp(call.getWorkspace<Sum>())) {}

    DEVICE_INLINE void add(unsigned row, unsigned part, Sums sums) const {
        addToSumRow(copy + (size_t)row * SUM_ROW_LENGTH, part, sums);
    }

    DEVICE_INLINE void addFragment(unsigned row, unsigned part, Fragment fragment) const {
        add(row, part, convertToSums(fragment));
    }
};

DEVICE_INLINE void clearCopies(const Call &call) {
    const Replicas replicas = getSumReplicas(call);
    clearGlobal(call.getWorkspace<Sum>(), replicas.count * replicas.pitchBytes);
}

DEVICE_INLINE void mergeCopies(const Call &call) {
    const Replicas replicas = getSumReplicas(call);
    for (size_t i = getGridThreadIndex(); i < (size_t)call.rowCount * FRAGMENTS_PER_ROW;
         i += getGridThreadCount()) {
        const unsigned row = i / FRAGMENTS_PER_ROW, part = i % FRAGMENTS_PER_ROW;
        const Sum *sumRow = call.getWorkspace<Sum>() + (size_t)row * SUM_ROW_LENGTH;
        Sums sums = {};
#pragma unroll 4
        for (unsigned copy = 0; copy < replicas.count; copy++)
            sums += loadFromSumRow(replicas.getCopy(sumRow, copy), part);
        if (hasNonzero(sums))
            addToOutput(call, row, part, convertToFragment(sums));
    }
}

#define FIRST_PASSES(PASS) PASS(clearCopies, 512, 2, 0, 0)
#define LAST_PASSES(PASS) PASS(mergeCopies, 128, 8, 0, 0)
constexpr unsigned DESTINATION_BYTES = REPLICATION_BYTES + 128,
                   DESTINATION_ROW_BYTES = SUM_ROW_LENGTH * sizeof(Sum);
#else
struct Destination {
    const Call call;

    DEVICE_INLINE Destination(const Call &call) : call(call) {}

    DEVICE_INLINE void add(unsigned row, unsigned part, Sums sums) const {
        addFragment(row, part, convertToFragment(sums));
    }

    DEVICE_INLINE void addFragment(unsigned row, unsigned part, Fragment fragment) const {
        addToOutput(call, row, part, fragment);
    }
};

constexpr unsigned DESTINATION_BYTES = 0, DESTINATION_ROW_BYTES = 0;
#endif

// Returns the strategy's own part of the workspace, which follows that of the destination.
template <typename Element> DEVICE_INLINE Element *getStrategyWorkspace(const Call &call) {
    const size_t offset = DESTINATION_BYTES + (size_t)call.rowCount * DESTINATION_ROW_BYTES;
    return (Element *)(call.getWorkspace<char>() + offset / 128 * 128);
}
