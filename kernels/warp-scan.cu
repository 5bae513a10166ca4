// warp-scan: warp aggregation that returns each thread's position.
//
// Lanes with the same address (peers) compute an exclusive prefix sum of their
// values. The highest of them reserves the total with one atomic, and
// broadcasts the old value. Each lane returns what its own atomic could have
// returned, so `out[update(counter, 1)] = item` appends to a queue.
#define KERNEL_COMBINES
#define KERNEL_SCALAR
#define KERNEL_RETURNS_OLD

struct Kernel : Basics {
    __device__ Value update(unsigned index, Value value) {
        const unsigned activeMask = __activemask();
        const unsigned peerMask = __match_any_sync(activeMask, index);
        const Value prefix = scanPeers(activeMask, peerMask, value);
        Value base = identity();
        if (isLastOf(peerMask))
            base = atom(&table[index], combine(prefix, value));
        return combine(broadcastFromLast(activeMask, peerMask, base), prefix);
    }
};
