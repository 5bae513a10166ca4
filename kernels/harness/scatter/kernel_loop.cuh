// The passes of a kernel file that defines `struct Kernel`.

#if KERNEL_COPIES
#define WORKSPACE_SIZES sizeof(Value) * COPIES *COPY_PITCH, 0, 0
#elif KERNEL_LOCKS
#define WORKSPACE_SIZES 16, PITCH * sizeof(unsigned), 0
#endif
constexpr unsigned DESTINATION_BYTES = 0, DESTINATION_ROW_BYTES = 0;
#define MAX_ROW_COUNT (~0U / PITCH - 1) // an element's index has 32 bits

DEVICE_INLINE void initKernel(Kernel &kernel, const Call &call) {
    kernel.table = call.getOutput();
    kernel.firstTarget = 0;
    kernel.targetCount = call.rowCount * PITCH;
#if KERNEL_LOCKS
    kernel.locks = call.getWorkspace<unsigned>();
#endif
#if KERNEL_ROOM
    // A GPU with less shared memory than the kernel was generated for gets fewer slots.
    unsigned sharedBytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(sharedBytes));
    kernel.room = (Value *)dynamicShared;
    kernel.slots = sharedBytes >= LAUNCH_SHARED_BYTES
                       ? SLOTS
                       : (sharedBytes - 4) / ((LAUNCH_SHARED_BYTES - 4) / SLOTS) / 2 * 2;
#endif
#if KERNEL_KEYED
    kernel.keys = (unsigned *)(dynamicShared + (kernel.slots * sizeof(Value) + 3) / 4 * 4);
#elif KERNEL_PACKED
    kernel.slots = min(kernel.slots, kernel.targetCount + kernel.targetCount % 2);
#elif KERNEL_ROOM
    kernel.slots = min(kernel.slots, kernel.targetCount);
#endif
#if KERNEL_COPIES
    kernel.targetCount = min(kernel.targetCount, COPY_PITCH);
    kernel.copies = call.getWorkspace<Value>();
    kernel.copyCount = COPIES;
    kernel.copyPitch = COPY_PITCH;
#endif
}

#if KERNEL_RETURNS_OLD
DEVICE_INLINE void storeResult(const Call &call, size_t item, Value result) {
    if (call.resultsAddress)
        ((Value *)call.resultsAddress)[item] = result;
}

#endif
// `item` is position * WIDTH + column.
DEVICE_INLINE void applyUpdate(Kernel &kernel, const Call &call, size_t item, unsigned row,
                               Value value) {
#if KERNEL_ROUNDS
    __syncthreads();
#endif
    if (row != NO_ROW) {
#if KERNEL_RETURNS_OLD && !KERNEL_DEFERS_RETURN
        storeResult(call, item, kernel.update(row * PITCH + item % WIDTH, value));
#else
        kernel.update(row * PITCH + item % WIDTH, value);
#endif
    }
#if KERNEL_DEFERS_RETURN
    __syncthreads();
    const Value result = kernel.afterRound();
    if (row != NO_ROW)
        storeResult(call, item, result);
#elif KERNEL_ROUNDS
    __syncthreads();
    kernel.afterRound();
#endif
}

// Each block processes a contiguous range of items. Each thread loads a batch of items before it
// uses them, so that the loads overlap.
DEVICE_INLINE void applyUpdates(const Call &call) {
    // Fewer threads each need more loads in flight, and have the registers for them.
    constexpr bool IS_HALF_OCCUPANCY = LAUNCH_BLOCK_SIZE * BLOCKS_PER_SM <= 1024;
    constexpr unsigned ITEM_BYTES = sizeof(Index) + (LOADS_VALUES ? sizeof(Value) : 0),
                       ITEMS_PER_BATCH = ITEM_BYTES <= 4    ? (IS_HALF_OCCUPANCY ? 16 : 8)
                                         : ITEM_BYTES <= 12 ? 4
                                                            : 2,
                       ITEMS_PER_RUN = MIN_OF(INDICES_PER_LOAD, ITEMS_PER_BATCH),
                       ITEMS_PER_STEP = ITEMS_PER_BATCH * LAUNCH_BLOCK_SIZE;
    const size_t itemCount = (size_t)call.count * WIDTH,
                 itemsPerBlock = DIVIDE_ROUND_UP(itemCount, gridDim.x * 128) * 128,
                 end = min(itemCount, (blockIdx.x + 1) * itemsPerBlock);
    size_t first = blockIdx.x * itemsPerBlock;
    Kernel kernel;
    initKernel(kernel, call);
    kernel.begin();
    for (; first + ITEMS_PER_STEP <= end; first += ITEMS_PER_STEP) {
        const size_t threadFirst = first + threadIdx.x * ITEMS_PER_RUN;
        Array<Index, ITEMS_PER_RUN> indices[ITEMS_PER_BATCH / ITEMS_PER_RUN];
        Array<Value, ITEMS_PER_RUN> values[ITEMS_PER_BATCH / ITEMS_PER_RUN];
#pragma unroll
        for (unsigned run = 0; run < ITEMS_PER_BATCH / ITEMS_PER_RUN; run++) {
            const size_t item = threadFirst + run * ITEMS_PER_RUN * LAUNCH_BLOCK_SIZE;
            indices[run] = call.loadIndices<ITEMS_PER_RUN>(item / WIDTH);
            values[run] = call.loadValues<ITEMS_PER_RUN>(item);
        }
#pragma unroll
        for (unsigned i = 0; i < ITEMS_PER_BATCH; i++) {
            const unsigned run = i / ITEMS_PER_RUN, offset = i % ITEMS_PER_RUN;
            applyUpdate(kernel, call,
                        threadFirst + run * ITEMS_PER_RUN * LAUNCH_BLOCK_SIZE + offset,
                        call.convertToRow(indices[run][offset]), values[run][offset]);
        }
    }
    for (; first < end; first += LAUNCH_BLOCK_SIZE) {
        const size_t item = min(first + threadIdx.x, end - 1);
        const unsigned row = call.convertToRow(call.loadIndex(item / WIDTH));
        applyUpdate(kernel, call, item, first + threadIdx.x < end ? row : NO_ROW,
                    call.loadValues<1>(item)[0]);
    }
    kernel.end();
}

#define PASSES(PASS) PASS(applyUpdates, LAUNCH_BLOCK_SIZE, BLOCKS_PER_SM, LAUNCH_SHARED_BYTES, 0)
#if KERNEL_COPIES

DEVICE_INLINE void initCopies(const Call &call) {
    Kernel kernel;
    initKernel(kernel, call);
    kernel.before(getGridThreadIndex(), getGridThreadCount());
}

DEVICE_INLINE void mergeCopies(const Call &call) {
    Kernel kernel;
    initKernel(kernel, call);
    kernel.after(getGridThreadIndex(), getGridThreadCount());
}

#define FIRST_PASSES(PASS) PASS(initCopies, 1024, 1, 0, 0)
#define LAST_PASSES(PASS) PASS(mergeCopies, 1024, 1, 0, 0)
#elif KERNEL_LOCKS

DEVICE_INLINE void clearLocks(const Call &call) {
    clearGlobal(call.getWorkspace<unsigned>(), (size_t)call.rowCount * PITCH * sizeof(unsigned));
}

#define FIRST_PASSES(PASS) PASS(clearLocks, 1024, 1, 0, 0)
#define LAST_PASSES(PASS)
#endif
