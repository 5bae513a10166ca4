// rowcache: frequent rows accumulate in shared memory, and the rest directly.
//
// If all rows fit, each has a slot. Otherwise the first rows that hash to a
// pair of slots keep them, and frequent rows tend to occur first. This is
// effective for narrow rows that are few, or whose frequencies are skewed.
//
// A floating-point add in shared memory is a CAS loop, which is slow under
// contention, so a slot holds a fixed-point number in two 32-bit words. A value
// that the block's scale cannot represent exactly bypasses the cache.
#define KERNEL_PASSES
#define KERNEL_COPIES

constexpr unsigned BLOCK_SIZE = 1024, ROW_LENGTH = FRAGMENTS_PER_ROW * FRAGMENT_LENGTH;
constexpr bool IS_FIXED_POINT = Sum(0.5) != 0 && sizeof(Sum) == 4;
constexpr unsigned WORDS_PER_SUM = IS_FIXED_POINT ? 2 : sizeof(Sum) / 4,
                   SLOT_BYTES = ROW_LENGTH * WORDS_PER_SUM * 4;

struct Scale {
    float factor, limit; // an operand times `factor` must be below `limit`
};

// Derives the scale from the largest finite value in a sample.
DEVICE_INLINE Scale chooseScale(const Call &call) {
    __shared__ unsigned maxBits;
    if (threadIdx.x == 0)
        maxBits = 0;
    __syncthreads();
    const Sums sample = convertToSums(loadFragment(
        call, (size_t)call.count * threadIdx.x / BLOCK_SIZE, threadIdx.x % FRAGMENTS_PER_ROW));
    float threadMax = 0;
#pragma unroll
    for (const float value : sample.elements)
        threadMax = isfinite(value) ? fmaxf(threadMax, fabsf(value)) : threadMax;
    atomicMax(&maxBits, __float_as_uint(threadMax));
    __syncthreads();
    // The limit leaves enough bits for the sum of all updates of this block.
    const int limitExponent = 30 + __clz(call.count / gridDim.x + 2 * BLOCK_SIZE * BATCH_SIZE),
              exponent = min(PRECISION + 16, limitExponent - 3) - ((int)(maxBits >> 23) - 127);
    return {ldexpf(1, min(exponent, 126)), ldexpf(1, limitExponent)};
}

struct Cache {
    unsigned slotCount, elementCount;
    bool hasKeys;
    unsigned *words, *keys;
    Scale scale;

    DEVICE_INLINE Cache(const Call &call) {
        unsigned byteCount;
        asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(byteCount));
        hasKeys = call.rowCount > byteCount / SLOT_BYTES;
        slotCount = hasKeys ? byteCount / (SLOT_BYTES + 4) / 2 * 2 : call.rowCount;
        elementCount = slotCount * ROW_LENGTH;
        words = (unsigned *)dynamicShared;
        keys = words + elementCount * WORDS_PER_SUM;
        for (unsigned i = threadIdx.x; i < elementCount * WORDS_PER_SUM; i += BLOCK_SIZE)
            words[i] = 0;
        for (unsigned slot = threadIdx.x; hasKeys && slot < slotCount; slot += BLOCK_SIZE)
            keys[slot] = NO_ROW;
        if (IS_FIXED_POINT)
            scale = chooseScale(call);
        __syncthreads();
    }

    // Returns NO_ROW if `row` has no slot.
    DEVICE_INLINE unsigned findSlot(unsigned row) const {
        if (!hasKeys || !slotCount)
            return hasKeys ? NO_ROW : row;
        const unsigned first = __umulhi(row * 0x9e3779b9U, slotCount / 2) * 2;
        auto pair = bitCast<Array<unsigned, 2>>(*(volatile unsigned long long *)&keys[first]);
        if (pair[0] != row && pair[1] == NO_ROW)
            for (unsigned i = 0; i < 2; i++)
                if (const unsigned key = atomicCAS(&keys[first + i], NO_ROW, row);
                    key == NO_ROW || key == row)
                    return first + i;
        return pair[0] == row ? first : pair[1] == row ? first + 1 : NO_ROW;
    }

    // The threads of a warp access consecutive words for each `i`.
    DEVICE_INLINE unsigned getElement(unsigned slot, unsigned part, unsigned i) const {
        return (i * slotCount + slot) * FRAGMENTS_PER_ROW + part;
    }

    DEVICE_INLINE bool isRepresentable(Sums sums) const {
        bool isExact = true;
#pragma unroll
        for (const Sum value : sums.elements) {
            const float magnitude = fabsf(value * scale.factor);
            isExact &= !IS_FIXED_POINT || value == 0 ||
                       (magnitude >= (1 << (PRECISION - 1) % 32) && magnitude < scale.limit);
        }
        return isExact;
    }

    DEVICE_INLINE void add(unsigned element, Sum value) const {
        if (!IS_FIXED_POINT)
            return (void)atomicAdd((Sum *)words + element, value);
        const long long addend = __float2ll_rn(value * scale.factor);
        const unsigned low = addend, carry = atomicAdd(&words[element], low) + low < low,
                       high = (addend >> 32) + carry;
        if (high)
            atomicAdd(&words[elementCount + element], high);
    }

    DEVICE_INLINE Sum getSum(unsigned element) const {
        if (!IS_FIXED_POINT)
            return ((Sum *)words)[element];
        return (long long)((size_t)words[elementCount + element] << 32 | words[element]) *
               (1 / scale.factor);
    }
};

DEVICE_INLINE void accumulateRows(const Call &call) {
    const Destination destination(call);
    const Cache cache(call);
    forEachFragment<BLOCK_SIZE>(call, [&](unsigned row, unsigned part, Fragment fragment) {
        const Sums sums = convertToSums(fragment);
        const unsigned slot = cache.findSlot(row);
        if (slot == NO_ROW || !cache.isRepresentable(sums))
            return destination.addFragment(row, part, fragment);
#pragma unroll
        for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
            cache.add(cache.getElement(slot, part, i), sums[i]);
    });
    __syncthreads();
    for (unsigned item = threadIdx.x; item < cache.slotCount * FRAGMENTS_PER_ROW;
         item += BLOCK_SIZE) {
        const unsigned slot = item / FRAGMENTS_PER_ROW, part = item % FRAGMENTS_PER_ROW;
        Sums sums;
#pragma unroll
        for (unsigned i = 0; i < FRAGMENT_LENGTH; i++)
            sums[i] = cache.getSum(cache.getElement(slot, part, i));
        if (hasNonzero(sums))
            destination.add(cache.hasKeys ? cache.keys[slot] : slot, part, sums);
    }
}

// Shared memory and L1 share one array, and loads in flight need L1.
#define PASSES(PASS) PASS(accumulateRows, BLOCK_SIZE, 1, 160 << 10, SLOT_BYTES)
