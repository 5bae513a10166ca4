// Replays the requests of a traced site with the selected kernel. Each block and warp executes the
// requests of a recorded one, in program order and with the recorded lanes active.

enum { REPLAY_BATCH_SIZE = 4 }; // requests whose addresses a warp loads at a time

extern __shared__ __align__(128) char dynamicShared[];

template <typename T> __device__ __forceinline__ T *toGlobalPointer(DevicePointer address) {
    return (T *)__cvta_global_to_generic(address);
}

struct Replayer {
    const ReplayParams &params;
    Kernel kernel;
    unsigned privateElement;
    unsigned skippedCount = 0;
    // Always 0. It depends on the last return value, so the next update waits for that value, as
    // the traced program's use of it does.
    unsigned dependency = 0;

    __device__ void applyUpdate(unsigned element) {
        const Value operand = splat(toScalarType(ADDS_LITERAL_ONE ? 1 : params.opaqueOne));
#if KERNEL_RETURNS
        Word result = 0;
        if (params.isSingleCas)
            compareAndSwap(&kernel.table[element | dependency], &result, bitCast<Word>(operand));
        else
            result = bitCast<Word>(kernel.update(element | dependency, operand));
        dependency = (unsigned)result & params.opaqueZero;
#else
        kernel.update(element, operand);
#endif
    }

    __device__ void applyRequest(unsigned element, bool isExpired) {
        if (element < params.elementLimit) {
            element = params.isConflictFree ? privateElement : element - params.firstElement;
            if (!isExpired && !kernel.deadline.retryAborted)
                for (int i = 0; i < (IN_SHARED ? REPLAY_SHARED_REPEAT_COUNT : 1); i++)
                    applyUpdate(element);
            skippedCount += isExpired || kernel.deadline.retryAborted;
        }
        __syncwarp();
    }
};

__device__ __forceinline__ void addWarpSum(unsigned long long *total, unsigned value) {
    if (!__any_sync(~0U, value))
        return;
    for (unsigned laneOffset = 16; laneOffset; laneOffset /= 2)
        value += __shfl_down_sync(~0U, value, laneOffset);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, value);
}

__device__ __forceinline__ void initKernel(Kernel &kernel, const ReplayParams &params) {
#if IN_SHARED
    kernel.table = (Value *)dynamicShared;
#if IS_FLOAT // a CAS loop never retries on an element that is NaN, or too large to change
    for (unsigned i = threadIdx.x; i < params.elementCount; i += blockDim.x)
        kernel.table[i] = identity();
    __syncthreads();
#endif
#else
    kernel.table = toGlobalPointer<Value>(params.table);
#endif
    kernel.sumResetThreshold = params.sumResetThreshold;
    const unsigned elapsedNs = readGlobalTimer(params.tickMask) -
                               __ldg(&toGlobalPointer<ReplayStats>(params.stats)->startNs);
    const unsigned remainingNs = params.timeoutNs - min(params.timeoutNs, elapsedNs);
    kernel.deadline = {readCycleCounter(), 0, (unsigned)(remainingNs * params.cyclesPerNs), 0};
}

// After the timeout, a warp still reads its requests, to count the updates that it skips.
extern "C" __global__ void replaySite(const __grid_constant__ ReplayParams params) {
    const unsigned block = __umul64hi(blockIdx.x * params.blockStep, params.streamBlockCount);
    const unsigned warp = block * (blockDim.x / 32) + threadIdx.x / 32;
    const unsigned *elements = toGlobalPointer<unsigned>(params.elements) + threadIdx.x % 32;
    const unsigned *warpStart = toGlobalPointer<unsigned>(params.warpStarts) + warp;
    const unsigned firstElement = __ldg(&elements[warp * 32]);
    const unsigned begin = __ldg(warpStart), end = __ldg(warpStart + 1);

    Replayer replayer = {params};
    initKernel(replayer.kernel, params);
    replayer.privateElement =
        IN_SHARED ? threadIdx.x
                  : (blockIdx.x * blockDim.x + threadIdx.x) % (REPLAY_PRIVATE_WARP_COUNT * 32);
    replayer.applyRequest(firstElement, replayer.kernel.deadline.checkExpired());

    unsigned position = begin;
    if (blockIdx.x >= params.firstRotatedBlock)
        position += __umulhi(blockIdx.x * PATTERN_GOLDEN_RATIO, end - begin);
#pragma unroll 1
    for (int remainingCount = end - begin; remainingCount > 0;
         remainingCount -= REPLAY_BATCH_SIZE) {
        unsigned batch[REPLAY_BATCH_SIZE];
#pragma unroll
        for (int i = 0; i < REPLAY_BATCH_SIZE; i++) {
            batch[i] = i < remainingCount ? __ldg(&elements[position * 32]) : REPLAY_INACTIVE_LANE;
            position = position + 1 == end ? begin : position + 1;
        }
        const bool isExpired = replayer.kernel.deadline.checkExpired();
#pragma unroll
        for (int i = 0; i < REPLAY_BATCH_SIZE; i++)
            replayer.applyRequest(batch[i], isExpired);
    }

    ReplayStats *stats = toGlobalPointer<ReplayStats>(params.stats);
    addWarpSum(&stats->skippedCount, replayer.skippedCount + replayer.dependency);
    if (blockIdx.x % REPLAY_RETRY_BLOCK_INTERVAL == 0)
        addWarpSum(&stats->retryCount, replayer.kernel.deadline.retryCount);
}

// The timestamps come from separate kernels, because a fence and a timestamp at the end of each
// block would slow a grid of many short blocks. The delay lets the host enqueue both later kernels.
extern "C" __global__ void beginReplay(const ReplayParams params) {
    const unsigned startCycle = readCycleCounter();
    while (readCycleCounter() - startCycle < REPLAY_START_DELAY_CYCLES)
        continue;
    *toGlobalPointer<ReplayStats>(params.stats) = {readGlobalTimer(params.tickMask)};
}

extern "C" __global__ void endReplay(const ReplayParams params) {
    toGlobalPointer<ReplayStats>(params.stats)->endNs = readGlobalTimer(params.tickMask);
}

extern "C" __global__ void emptyKernel(const ReplayParams) {}
