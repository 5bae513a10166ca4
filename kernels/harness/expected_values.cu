// computeExpected regenerates the updates of a benchmark launch, and accumulates their exact
// results for one window of the table.

// Atomically merges `source` into `destination`. A sum is added as 32-bit limbs, because shared
// memory has a native 32-bit atomic add, whereas a 64-bit add compiles to a CAS loop.
__device__ __noinline__ void mergeAtomically(Op op, ExpectedValue *destination,
                                             ExpectedValue source) {
    unsigned *limbs = (unsigned *)&destination->value;
    atomicAdd(&destination->updateCount, source.updateCount);
    if (op == OP_ADD) {
        const unsigned lowLimb = source.value;
        const unsigned long long highLimb =
            (source.value >> 32) + (atomicAdd(limbs, lowLimb) > ~lowLimb);
        unsigned carry = source.carry + (highLimb >> 32);
        if (highLimb)
            carry += atomicAdd(limbs + 1, (unsigned)highLimb) > ~(unsigned)highLimb;
        if (carry)
            atomicAdd(&destination->carry, carry);
    } else if (op == OP_XOR) {
        atomicXor(&destination->value, source.value);
    } else if (op == OP_OR) {
        atomicOr(&destination->value, source.value);
    } else {
        atomicMax(&destination->value, source.value);
    }
}

// A per-block hash table in shared memory that privatizes the ExpectedValues of contended elements.
// With global atomics alone, computeExpected would be as slow as the slowest benchmark kernel.
struct SharedAccumulatorCache {
    static constexpr unsigned SLOT_COUNT = 1024, EMPTY_KEY = ~0U;
    unsigned windowOffsets[SLOT_COUNT]; // key of each slot, or EMPTY_KEY
    ExpectedValue expectedValues[SLOT_COUNT];
};

// Accumulates one thread's consecutive updates to `element` in registers, until
// flushPendingAccumulation.
struct PendingAccumulation {
    unsigned element = SharedAccumulatorCache::EMPTY_KEY;
    ExpectedValue expected = {};
};

__device__ void flushPendingAccumulation(const VerifyParams &params, PendingAccumulation &pending,
                                         SharedAccumulatorCache *cache) {
    if (!pending.expected.updateCount)
        return;
    const unsigned windowOffset =
        mapElementToDenseIndex(params, pending.element) - params.windowBegin;
    ExpectedValue *destination = (ExpectedValue *)params.expectedValues + windowOffset;
    if (cache) {
        const unsigned slot =
            __umulhi(windowOffset * PATTERN_GOLDEN_RATIO, SharedAccumulatorCache::SLOT_COUNT);
        const unsigned slotKey =
            atomicCAS(&cache->windowOffsets[slot], SharedAccumulatorCache::EMPTY_KEY, windowOffset);
        if (slotKey == SharedAccumulatorCache::EMPTY_KEY || slotKey == windowOffset)
            destination = &cache->expectedValues[slot];
    }
    mergeAtomically(ExpectedValue_getMergeOp(params.operation), destination, pending.expected);
    pending.expected = {};
}

__device__ void accumulateUpdate(const LaunchParams &launch, const VerifyParams &params,
                                 PendingAccumulation &pending, SharedAccumulatorCache *cache,
                                 unsigned element, unsigned long long integer) {
    if (element != pending.element)
        flushPendingAccumulation(params, pending, cache);
    pending.element = element;
    const unsigned long long actualBits =
        params.operation.op == OP_EXCH
            ? readComponent(launch, params, (size_t)element * params.componentCount)
            : 0;
    ExpectedValue_merge(params.operation, &pending.expected,
                        ExpectedValue_createFromUpdate(params.operation, integer, actualBits));
}

// Accumulates chunk `chunkIndex`: up to LAUNCH_VERIFY_CHUNK_STEPS consecutive updates of one
// benchmark thread. Skips the updates outside the window.
__device__ void accumulateChunk(const LaunchParams &launch, const VerifyParams &params,
                                unsigned chunkIndex, SharedAccumulatorCache *cache) {
    const AddressPattern *pattern = &launch.pattern;
    const unsigned threadIndex = chunkIndex % params.gridThreadCount,
                   blockIndex = threadIndex / launch.partition.blockSize;
    const unsigned firstStep = chunkIndex / params.gridThreadCount * LAUNCH_VERIFY_CHUNK_STEPS;
    const unsigned endStep = min(((const unsigned *)launch.threadUpdateCounts)[threadIndex],
                                 firstStep + LAUNCH_VERIFY_CHUNK_STEPS);
    const ThreadWork work =
        computeThreadWork(launch.partition, blockIndex, threadIndex % launch.partition.blockSize);
    const unsigned tableBase =
        launch.partition.threadIdPitch ? 0 : blockIndex * launch.elementCount;
    // The mapping from dense indices to elements is monotonic.
    const unsigned firstElement = mapDenseIndexToElement(params, params.windowBegin),
                   lastElement =
                       mapDenseIndexToElement(params, params.windowBegin + params.windowLength - 1);
    PatternState patternState = Pattern_initState(pattern, work.threadId, work.rngStream);
    Pattern_skipAhead(pattern, &patternState, firstStep);
    PendingAccumulation contendedPending, privatePending;
#pragma unroll 1
    for (unsigned step = firstStep; step < endStep; step++) {
        const unsigned element =
            launch.indices ? mapItemToElement(launch, pattern->width,
                                              getItemIndex(work, launch.partition.runLength, step))
                           : Pattern_getNextElement(pattern, &patternState, step);
        if (tableBase + element < firstElement || tableBase + element > lastElement)
            continue;
        const unsigned long long integer = Operand_generateInteger(
            params.operation, pattern->seed, getUpdateIndex(launch, work, step));
        const bool isContended = element < pattern->privateBase;
        PendingAccumulation pending = isContended ? contendedPending : privatePending;
        accumulateUpdate(launch, params, pending, isContended ? cache : nullptr,
                         tableBase + element, integer);
        contendedPending = isContended ? pending : contendedPending;
        privatePending = isContended ? privatePending : pending;
    }
    flushPendingAccumulation(params, contendedPending, cache);
    flushPendingAccumulation(params, privatePending, nullptr);
}

extern "C" __global__ void computeExpected(const __grid_constant__ LaunchParams launch,
                                           const __grid_constant__ VerifyParams params) {
    __shared__ SharedAccumulatorCache cache;
#pragma unroll 1
    for (unsigned slot = threadIdx.x; slot < SharedAccumulatorCache::SLOT_COUNT;
         slot += blockDim.x) {
        cache.windowOffsets[slot] = SharedAccumulatorCache::EMPTY_KEY;
        cache.expectedValues[slot] = {};
    }
    __syncthreads();
    GRID_STRIDE_LOOP(chunkIndex, params) {
        accumulateChunk(launch, params, chunkIndex, &cache);
    }
    __syncthreads();
#pragma unroll 1
    for (unsigned slot = threadIdx.x; slot < SharedAccumulatorCache::SLOT_COUNT; slot += blockDim.x)
        if (cache.windowOffsets[slot] != SharedAccumulatorCache::EMPTY_KEY)
            mergeAtomically(ExpectedValue_getMergeOp(params.operation),
                            (ExpectedValue *)params.expectedValues + cache.windowOffsets[slot],
                            cache.expectedValues[slot]);
}
