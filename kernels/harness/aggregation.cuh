// Functions for warp aggregation and for updates in shared memory. Peers are the lanes of a warp
// that update the same address; `peerMask` is their lane mask, from __match_any_sync.

__device__ __forceinline__ unsigned getLowerLanesMask() {
    return (1U << threadIdx.x % 32) - 1;
}

// Returns true in the lowest lane of `peerMask`.
__device__ __forceinline__ bool isFirstOf(unsigned peerMask) {
    return !(peerMask & getLowerLanesMask());
}

// Returns true in the highest lane of `peerMask`.
__device__ __forceinline__ bool isLastOf(unsigned peerMask) {
    return peerMask >> threadIdx.x % 32 == 1;
}

// Returns -1 if `laneMask` is 0.
__device__ __forceinline__ int getHighestLane(unsigned laneMask) {
    return 31 - __clz(laneMask);
}

__device__ __forceinline__ Word shuffleWord(unsigned activeMask, Word word, int lane) {
    struct WordParts {
        unsigned words[sizeof(Word) / 4];
    } wordParts = bitCast<WordParts>(word);
    for (unsigned &part32 : wordParts.words)
        part32 = __shfl_sync(activeMask, part32, lane);
    return bitCast<Word>(wordParts);
}

// Reduces `value` across `peerMask`. The result is valid only in the lowest lane of `peerMask`. All
// lanes in `activeMask` must call this function.
__device__ __forceinline__ Value combinePeers(unsigned activeMask, unsigned peerMask, Value value) {
    if (ADDS_LITERAL_ONE)
        return splat(toScalarType(__popc(peerMask)));
    // Tree reduction: in each iteration, the peers of even rank accumulate the value of the next
    // remaining peer, and the peers of odd rank are removed from `higherPeerMask`.
    unsigned rank = __popc(peerMask & getLowerLanesMask());
    unsigned higherPeerMask = peerMask & ~getLowerLanesMask() << 1;
    Word total = bitCast<Word>(value);
    while (__any_sync(activeMask, higherPeerMask)) {
        const Word peerValue = shuffleWord(activeMask, total, __ffs(higherPeerMask) - 1);
        if (higherPeerMask)
            total = bitCast<Word>(combine(bitCast<Value>(total), bitCast<Value>(peerValue)));
        higherPeerMask &= ~__ballot_sync(activeMask, rank & 1);
        rank >>= 1;
    }
    return bitCast<Value>(total);
}

// Returns the combination of `value` over the lower lanes of `peerMask`: an exclusive scan, whose
// result in the lowest lane is identity(). All lanes in `activeMask` must call this function.
__device__ __forceinline__ Value scanPeers(unsigned activeMask, unsigned peerMask, Value value) {
    const unsigned lowerPeerMask = peerMask & getLowerLanesMask();
    if (ADDS_LITERAL_ONE)
        return splat(toScalarType(__popc(lowerPeerMask)));
    // Pointer jumping: `prefix` covers the peers from `sourceLane` up to but excluding this lane,
    // and each iteration doubles that range.
    int sourceLane = getHighestLane(lowerPeerMask);
    const Word previousValue = shuffleWord(activeMask, bitCast<Word>(value), sourceLane);
    Word prefix = lowerPeerMask ? previousValue : bitCast<Word>(identity());
    while (__any_sync(activeMask, sourceLane >= 0)) {
        const Word sourcePrefix = shuffleWord(activeMask, prefix, sourceLane);
        const int nextSourceLane = __shfl_sync(activeMask, sourceLane, sourceLane);
        if (sourceLane >= 0) {
            prefix = bitCast<Word>(combine(bitCast<Value>(sourcePrefix), bitCast<Value>(prefix)));
            sourceLane = nextSourceLane;
        }
    }
    return bitCast<Value>(prefix);
}

// Returns the `value` of the highest lane of `peerMask`. T is Value or a 32-bit type. All lanes in
// `activeMask` must call this function.
template <typename T>
__device__ __forceinline__ T broadcastFromLast(unsigned activeMask, unsigned peerMask, T value) {
    return bitCast<T>(shuffleWord(activeMask, bitCast<Word>(value), getHighestLane(peerMask)));
}

// Atomically combines `value` into `address` in shared memory, and returns the old value. A vector
// may be updated one component at a time, as by a vector atomic.
__device__ __forceinline__ Value combineShared(Value *address, Value value) {
#if SHARED_INTRINSIC
    Value oldValue;
    for (int i = 0; i < VALUE_COMPONENT_COUNT; i++)
        ((Scalar *)&oldValue)[i] = INTRINSIC((Scalar *)address + i, ((Scalar *)&value)[i]);
    return oldValue;
#else
#if WORD_128
    typedef unsigned ComponentBits;
    Value oldValue;
    for (int i = 0; i < VALUE_COMPONENT_COUNT; i++) {
        ComponentBits *componentAddress = (ComponentBits *)address + i,
                      observed = *(volatile ComponentBits *)componentAddress, expected;
        do {
            expected = observed;
            const Scalar desired = combine(bitCast<Scalar>(observed), value.components[i]);
            observed = atomicCAS_block(componentAddress, expected, bitCast<ComponentBits>(desired));
        } while (observed != expected);
        oldValue.components[i] = bitCast<Scalar>(observed);
    }
    return oldValue;
#else
    Word observed = loadWord(address), expected;
    do {
        expected = observed;
        const Word desired =
            insertValueInWord(address, observed, combine(valueInWord(address, observed), value));
        observed = atomicCAS_block(getContainingWord(address), expected, desired);
    } while (observed != expected);
    return valueInWord(address, observed);
#endif
#endif
}
