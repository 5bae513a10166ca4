// block-scan: block aggregation that returns each thread's position.
//
// In a round, each thread makes one update. Each warp reserves a range within
// the block's total, as in warp-scan.cu but in a shared-memory hash table.
// One thread per address then reserves that total in global memory. A thread's
// position is the block's base plus its offset within the block.
#define KERNEL_COMBINES
#define KERNEL_ROOM
#define KERNEL_KEYED
#define KERNEL_ROUNDS
#define KERNEL_SCALAR
#define KERNEL_RETURNS_OLD
#define KERNEL_DEFERS_RETURN

struct Kernel : Basics {
    unsigned slot = NO_INDEX; // of this round's update, or NO_INDEX if it has none
    bool ownsSlot = false;    // this thread must flush and reset `slot`
    Value offset = identity();

    __device__ void begin() {
        for (unsigned i = threadIdx.x; i < slots; i += blockDim.x) {
            keys[i] = NO_INDEX;
            room[i] = identity();
        }
    }

    __device__ void update(unsigned index, Value value) {
        const unsigned activeMask = __activemask();
        const unsigned peerMask = __match_any_sync(activeMask, index);
        const Value prefix = scanPeers(activeMask, peerMask, value);
        Value warpBase = identity();
        if (isLastOf(peerMask)) {
            const unsigned slotKey = atomicCAS_block(&keys[slotFor(index)], NO_INDEX, index);
            ownsSlot = slotKey == NO_INDEX;
            if (ownsSlot || slotKey == index) {
                slot = slotFor(index);
                warpBase = combineShared(&room[slot], combine(prefix, value));
            } else { // a hash collision
                warpBase = atom(&table[index], combine(prefix, value));
            }
        }
        slot = broadcastFromLast(activeMask, peerMask, slot);
        offset = combine(broadcastFromLast(activeMask, peerMask, warpBase), prefix);
    }

    // Returns the old value for this round's update. Every thread calls this
    // after each round, between two barriers.
    __device__ Value afterRound() {
        if (ownsSlot) // replace the block's total with its base
            room[slot] = atom(&table[keys[slot]], room[slot]);
        __syncthreads();
        const Value position = slot == NO_INDEX ? offset : combine(room[slot], offset);
        __syncthreads();
        if (ownsSlot) {
            keys[slot] = NO_INDEX;
            room[slot] = identity();
        }
        slot = NO_INDEX;
        ownsSlot = false;
        return position;
    }
};
