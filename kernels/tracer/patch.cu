// The device half of `atomscope trace`. The Compute Sanitizer API calls these functions before each
// memory access of an instrumented kernel. recorder.h is prepended to this file.

enum { FLAG_READ = 1, FLAG_WRITE = 2, PATCH_SUCCESS = 0 };
// The higher bits of a shared address are the rank of the block in its cluster.
enum { SHARED_WINDOW_BYTES = 1 << 24 };

#define INLINE static __device__ __forceinline__
#define CALLBACK extern "C" __device__ __noinline__ __attribute__((used)) int
#define DEFINE_REGISTER_READER(function, name)                                                     \
    INLINE unsigned function() {                                                                   \
        unsigned value;                                                                            \
        asm volatile("mov.u32 %0, %%" name ";" : "=r"(value));                                     \
        return value;                                                                              \
    }

DEFINE_REGISTER_READER(getLane, "laneid")
DEFINE_REGISTER_READER(getWarpSlot, "warpid")
DEFINE_REGISTER_READER(getSmId, "smid")

INLINE bool isLeader(unsigned laneMask) {
    return getLane() == __ffs(laneMask) - 1;
}

INLINE RecorderWord getBlockIndex() {
    return blockIdx.x + (RecorderWord)gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

// Counts the lanes of `laneMask`, and appends a request for them if this block is sampled. Returns
// the destination of their addresses, or null. One lane calls it.
//
// The size of a launch is unknown until it ends. Once wordLimit words are used, rankLimit halves
// after each further wordLimit / 2. The blocks below its final value have all their requests, and
// occupy at most about wordLimit words.
INLINE RecorderWord *appendRequest(Recorder *recorder, unsigned instructionIndex, unsigned space,
                                   unsigned laneMask) {
    atomicAdd(&recorder->instructions[instructionIndex].updateCounts[space], __popc(laneMask));
    const RecorderWord blockIndex = getBlockIndex(), rank = RECORDER_BLOCK_RANK(blockIndex);
    if (rank >= *(volatile RecorderWord *)&recorder->rankLimit)
        return nullptr;
    const unsigned wordCount = RECORDER_REQUEST_WORDS + __popc(laneMask);
    const RecorderWord begin = atomicAdd(&recorder->reservedWordCount, wordCount),
                       end = begin + wordCount;
    if (end > recorder->wordCapacity) {
        if (begin <= recorder->wordCapacity)
            recorder->overflowOffset = begin;
        atomicMin(&recorder->rankLimit, rank);
        return nullptr;
    }
    RecorderWord threshold = recorder->wordLimit, rankLimit = RECORDER_RANK_COUNT / 2;
    for (; threshold < end; threshold += recorder->wordLimit / 2, rankLimit /= 2)
        if (threshold >= begin)
            atomicMin(&recorder->rankLimit, rankLimit);
    const unsigned threadIndex =
        threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    *(RecorderRequest *)(recorder->words +
                         begin) = {blockIndex, laneMask, (unsigned short)instructionIndex,
                                   (unsigned char)(threadIndex / 32), (unsigned char)space};
    return recorder->words + begin + RECORDER_REQUEST_WORDS;
}

// Every lane of `laneMask` calls it.
INLINE void recordRequest(Recorder *recorder, unsigned instructionIndex, unsigned space,
                          unsigned laneMask, RecorderWord address) {
    RecorderWord *addresses =
        isLeader(laneMask) ? appendRequest(recorder, instructionIndex, space, laneMask) : nullptr;
    addresses = (RecorderWord *)__shfl_sync(laneMask, (RecorderWord)addresses, __ffs(laneMask) - 1);
    if (addresses)
        addresses[__popc(laneMask & ((1U << getLane()) - 1))] = address;
}

// Returns the index of the instruction at `pc`, or else of one whose CAS loop contains `pc`, or -1.
INLINE int findInstruction(const Recorder *recorder, RecorderWord pc) {
    int loopIndex = -1;
#pragma unroll 1
    for (unsigned i = 0; i < recorder->instructionCount; i++) {
        const RecorderInstruction *instruction = &recorder->instructions[i];
        if (instruction->pc == pc)
            return i;
        if (instruction->loopBeginPc <= pc && pc < instruction->loopEndPc)
            loopIndex = i;
    }
    return loopIndex;
}

// A callback precedes its instruction, so it cannot see whether a CAS succeeds. The warps of an SM
// therefore run spin loops one at a time: a lane then fails only because of a bank conflict within
// its warp, which the addresses show. A warp releases the lock in its next callback outside the
// loop. The timeout covers a warp that blocks without a callback.
//
// A lock holds the time of its acquisition above the owner's warp slot plus 1, or 0.
enum { LOCK_OWNER_BITS = 8, LOCK_TIMEOUT_CYCLES = 1 << 21 };

INLINE RecorderWord *getSpinLoopLock(Recorder *recorder) {
    return &recorder->spinLoopLocks[getSmId() % RECORDER_MAX_SMS];
}

INLINE bool isLockOwner(RecorderWord lockValue) {
    return lockValue % (1 << LOCK_OWNER_BITS) == getWarpSlot() + 1;
}

INLINE void acquireSpinLoopLock(Recorder *recorder) {
    RecorderWord *lock = getSpinLoopLock(recorder);
    for (;; __nanosleep(200)) {
        const RecorderWord value = *(volatile RecorderWord *)lock, time = (RecorderWord)clock64()
                                                                          << LOCK_OWNER_BITS;
        const bool hasExpired = (long long)(time - value) >> LOCK_OWNER_BITS > LOCK_TIMEOUT_CYCLES;
        if ((!value || isLockOwner(value) || hasExpired) &&
            atomicCAS(lock, value, time + getWarpSlot() + 1) == value)
            return;
    }
}

INLINE void releaseSpinLoopLock(Recorder *recorder) {
    if (!recorder || !recorder->hasSpinLoop)
        return;
    RecorderWord *lock = getSpinLoopLock(recorder);
    const RecorderWord value = *(volatile RecorderWord *)lock;
    if (isLockOwner(value) && isLeader(__activemask()))
        atomicCAS(lock, value, 0);
}

INLINE RecorderAttempt *getAttempt(Recorder *recorder) {
    return &recorder->attempts[getSmId() % RECORDER_MAX_SMS * RECORDER_THREADS_PER_SM +
                               (getWarpSlot() * 32 + getLane()) % RECORDER_THREADS_PER_SM];
}

// An attempt is a retry if the thread's previous one had the same loop and address, and no access
// outside the loop came between them. In a spin loop, some lane must also have failed, and another
// succeeded. Every lane of `laneMask` calls it.
INLINE bool isFirstAttempt(Recorder *recorder, const RecorderInstruction *instruction,
                           unsigned laneMask, RecorderWord address) {
    RecorderAttempt *attempt = getAttempt(recorder);
    const RecorderWord loopKey = instruction->loopBeginPc ^ getBlockIndex() << 32;
    bool isRetry = attempt->loopKey == loopKey && attempt->address == address;
    if (instruction->isSpinLoop) {
        int isSamePreviousAttempt;
        __match_all_sync(laneMask, attempt->laneMask, &isSamePreviousAttempt);
        isRetry =
            __all_sync(laneMask, isRetry && isSamePreviousAttempt && attempt->hasBankConflict &&
                                     laneMask != attempt->laneMask);
        const unsigned bankPeers = __match_any_sync(laneMask, (unsigned)address / 4 % 32);
        attempt->hasBankConflict = __any_sync(laneMask, __popc(bankPeers) > 1);
        attempt->laneMask = laneMask;
    }
    attempt->loopKey = loopKey;
    attempt->address = address;
    return !isRetry;
}

INLINE int recordAccess(Recorder *recorder, RecorderWord pc, RecorderWord address,
                        unsigned accessBytes, unsigned flags, unsigned space) {
    if (!recorder || (!(flags & FLAG_WRITE) && !recorder->hasCasLoop))
        return PATCH_SUCCESS;
    // Lanes at different instructions can be in one call.
    unsigned laneMask = __match_any_sync(__activemask(), pc);
    const int index = findInstruction(recorder, pc);
    RecorderInstruction *instruction = index < 0 ? nullptr : &recorder->instructions[index];
    const bool isAtomic = instruction && instruction->pc == pc,
               isInLoop = instruction && instruction->loopEndPc;
    if (!isAtomic && flags & FLAG_READ && flags & FLAG_WRITE)
        atomicAdd(&recorder->unknownUpdateCount, 1);
    if (isInLoop && instruction->isSpinLoop) {
        if (isLeader(laneMask))
            acquireSpinLoopLock(recorder);
        __syncwarp(laneMask);
    } else if (!isInLoop && recorder->hasCasLoop) {
        getAttempt(recorder)->loopKey = 0;
        releaseSpinLoopLock(recorder);
    }
    if (!isAtomic)
        return PATCH_SUCCESS;
    if (instruction->accessBytes != accessBytes)
        instruction->accessBytes = accessBytes;
    if (isInLoop)
        laneMask =
            __ballot_sync(laneMask, isFirstAttempt(recorder, instruction, laneMask, address));
    if (laneMask >> getLane() & 1)
        recordRequest(recorder, index, space, laneMask, address);
    return PATCH_SUCCESS;
}

// A warp issues a bulk reduction once, whatever its active lanes.
INLINE int recordBulkReduction(Recorder *recorder, RecorderWord pc, RecorderWord address,
                               unsigned unitCount, unsigned space) {
    if (!recorder || !isLeader(__match_any_sync(__activemask(), pc)))
        return PATCH_SUCCESS;
    const int index = findInstruction(recorder, pc);
    if (index < 0) {
        atomicAdd(&recorder->unknownUpdateCount, unitCount);
        return PATCH_SUCCESS;
    }
    for (unsigned first = 0; first < unitCount; first += 32) {
        const unsigned laneCount = min(unitCount - first, 32U);
        RecorderWord *addresses = appendRequest(recorder, index, space, ~0U >> (32 - laneCount));
        for (unsigned lane = 0; addresses && lane < laneCount; lane++)
            addresses[lane] = address + (first + lane) * RECORDER_BULK_UNIT_BYTES;
    }
    return PATCH_SUCCESS;
}

CALLBACK onGlobalAccess(Recorder *recorder, RecorderWord pc, RecorderWord address,
                        unsigned accessBytes, unsigned flags, const void *) {
    return recordAccess(recorder, pc, address, accessBytes, flags, RECORDER_GLOBAL);
}

CALLBACK onSharedAccess(Recorder *recorder, RecorderWord pc, RecorderWord address,
                        unsigned accessBytes, unsigned flags, const void *) {
    return recordAccess(recorder, pc, address % SHARED_WINDOW_BYTES, accessBytes, flags,
                        RECORDER_SHARED);
}

CALLBACK onClusterAccess(Recorder *recorder, RecorderWord pc, RecorderWord address,
                         unsigned accessBytes, unsigned flags, const void *) {
    return recordAccess(recorder, pc, address, accessBytes, flags, RECORDER_CLUSTER);
}

CALLBACK onAsyncReduction(Recorder *recorder, RecorderWord pc, unsigned address, unsigned,
                          unsigned accessBytes) {
    return recordAccess(recorder, pc, address, accessBytes, FLAG_READ | FLAG_WRITE,
                        RECORDER_CLUSTER);
}

CALLBACK onGlobalBulkReduction(Recorder *recorder, RecorderWord pc, RecorderWord address, unsigned,
                               unsigned unitCount) {
    return recordBulkReduction(recorder, pc, address, unitCount, RECORDER_GLOBAL);
}

CALLBACK onClusterBulkReduction(Recorder *recorder, RecorderWord pc, unsigned, unsigned address,
                                unsigned, unsigned unitCount) {
    return recordBulkReduction(recorder, pc, address, unitCount, RECORDER_CLUSTER);
}

CALLBACK onBarrier(Recorder *recorder, RecorderWord, unsigned, unsigned, unsigned) {
    releaseSpinLoopLock(recorder);
    return PATCH_SUCCESS;
}

CALLBACK onThreadExit(Recorder *recorder, RecorderWord) {
    releaseSpinLoopLock(recorder);
    return PATCH_SUCCESS;
}
