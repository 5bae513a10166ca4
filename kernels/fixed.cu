// fixed: a bitwise reproducible sum, in 64-bit fixed point.
//
// Integer addition is associative, so the order of the atomics does not matter.
// One pass finds the largest exponent among the operands of each output element.
// The next scales them by it, so that no sum can overflow, and adds them. An
// operand keeps 62 - log2(count) bits below that exponent, or twice that for f64.
#define KERNEL_PASSES
#define KERNEL_REPRODUCIBLE

constexpr unsigned WORD_COUNT = sizeof(Sum) / 4, ROW_LENGTH = FRAGMENTS_PER_ROW * FRAGMENT_LENGTH,
                   MAX_COPIES = 32, BLOCK_SIZE = 256;

struct Accumulators {
    size_t elementCount;
    Replicas replicas;
    int fractionBits;
    unsigned long long *words;
    unsigned *exponents; // biased by 1023; 0 if the element has no nonzero operand

    DEVICE_INLINE Accumulators(const Call &call)
        : elementCount((size_t)call.rowCount * ROW_LENGTH),
          replicas(elementCount * WORD_COUNT * 8, MAX_COPIES),
          words(call.getWorkspace<unsigned long long>()),
          exponents((unsigned *)replicas.getCopy(words, replicas.count)) {
        fractionBits = 30 + __clz(call.count);
    }

    // The threads of a warp access consecutive elements for each `i`.
    DEVICE_INLINE size_t getElement(unsigned row, unsigned part, unsigned i) const {
        return (size_t)row * ROW_LENGTH + i * FRAGMENTS_PER_ROW + part;
    }

    // Returns the power of two that scales the operands of `element` below 2^fractionBits.
    DEVICE_INLINE int getShift(size_t element) const {
        return fractionBits + 1022 - (int)exponents[element];
    }
};

DEVICE_INLINE void clearSums(const Call &call) {
    const Accumulators table(call);
    clearGlobal(table.words, (char *)(table.exponents + table.elementCount) - (char *)table.words);
}

DEVICE_INLINE void findExponents(const Call &call) {
    const Accumulators table(call);
    forEachFragment<BLOCK_SIZE>(call, [&](unsigned row, unsigned part, Fragment fragment) {
#pragma unroll
        for (unsigned i = 0; i < FRAGMENT_LENGTH; i++) {
            const double value = toComputeType(fragment[i]);
            const unsigned exponent = max(1, __double2hiint(value) >> 20 & 0x7ff);
            unsigned *maximum = &table.exponents[table.getElement(row, part, i)];
            // A stale maximum from L1 can only cause a redundant atomic.
            if (value != 0 && isfinite(value) && exponent > *maximum && exponent > __ldcg(maximum))
                atomicMax(maximum, exponent);
        }
    });
}

DEVICE_INLINE void addOperands(const Call &call) {
    const Accumulators table(call);
    unsigned long long *words = table.replicas.getCopyOfWarp(table.words);
    forEachFragment<BLOCK_SIZE>(call, [&](unsigned row, unsigned part, Fragment fragment) {
#pragma unroll
        for (unsigned i = 0; i < FRAGMENT_LENGTH; i++) {
            const size_t element = table.getElement(row, part, i);
            double value = toComputeType(fragment[i]);
            if (!isfinite(value)) { // a sum of infinities and NaNs is the same in any order
                addElement(call, call.getOutput() + (size_t)row * PITCH + getColumn(part, i),
                           fragment[i]);
                continue;
            }
            value = ldexp(value, table.getShift(element));
#pragma unroll
            for (unsigned word = 0; word < WORD_COUNT; word++) {
                atomicAdd(&words[element * WORD_COUNT + word], __double2ll_rn(value));
                value = (value - rint(value)) * (1LL << table.fractionBits);
            }
        }
    });
}

DEVICE_INLINE void convertSums(const Call &call) {
    const Accumulators table(call);
    for (size_t item = getGridThreadIndex(); item < (size_t)call.rowCount * FRAGMENTS_PER_ROW;
         item += getGridThreadCount()) {
        const unsigned row = item / FRAGMENTS_PER_ROW, part = item % FRAGMENTS_PER_ROW;
        Sums sums;
#pragma unroll
        for (unsigned i = 0; i < FRAGMENT_LENGTH; i++) {
            const size_t element = table.getElement(row, part, i);
            double sum = 0;
            for (int word = WORD_COUNT - 1; word >= 0 && table.exponents[element]; word--) {
                long long total = 0;
                for (unsigned copy = 0; copy < table.replicas.count; copy++)
                    total += table.replicas.getCopy(table.words, copy)[element * WORD_COUNT + word];
                sum = total + ldexp(sum, -table.fractionBits);
            }
            sums[i] = ldexp(sum, -table.getShift(element));
        }
        if (hasNonzero(sums))
            addToOutput(call, row, part, convertToFragment(sums));
    }
}

#define WORKSPACE_SIZES REPLICATION_BYTES + 16, ROW_LENGTH *(WORD_COUNT * 8 + 4), 0
#define PASSES(PASS)                                                                               \
    PASS(clearSums, BLOCK_SIZE, 4, 0, 0)                                                           \
    PASS(findExponents, BLOCK_SIZE, 4, 0, 0)                                                       \
    PASS(addOperands, BLOCK_SIZE, 2, 0, 0)                                                         \
    PASS(convertSums, BLOCK_SIZE, 4, 0, 0)
