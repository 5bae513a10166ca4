// bulk: Hopper's bulk reduction, one instruction per row.
//
// Each warp copies consecutive rows of values to shared memory. Each lane then
// has the copy engine add one row to the output (cp.reduce.async.bulk). Rows
// must be multiples of 16 bytes. Before sm_90, or with misaligned arrays, the
// call uses the atomics of vector.cu.
#define KERNEL_PASSES
#define KERNEL_BULK

constexpr unsigned BLOCK_SIZE = 256, ROW_BYTES = WIDTH * sizeof(Value),
                   ROWS_PER_WARP = MAX_OF(1, MIN_OF(32, 4096 / ROW_BYTES));

struct alignas(16) Stage {
    char rows[ROWS_PER_WARP][ROW_BYTES];
    unsigned long long barrier;
};

DEVICE_INLINE unsigned getSharedAddress(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

DEVICE_INLINE void reduceInBulk(const Call &call) {
    Stage &stage = ((Stage *)dynamicShared)[threadIdx.x / 32];
    const unsigned lane = threadIdx.x % 32, barrier = getSharedAddress(&stage.barrier);
    if (lane == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier)
                     : "memory");
    __syncwarp();
    for (unsigned first = getGridThreadIndex() / 32 * ROWS_PER_WARP, phase = 0; first < call.count;
         first += getGridThreadCount() / 32 * ROWS_PER_WARP, phase ^= 1) {
        const unsigned rowCount = min(ROWS_PER_WARP, call.count - first);
        if (lane == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;\n"
                         "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                         " [%1], [%2], %3, [%0];" ::"r"(barrier),
                         "r"(getSharedAddress(stage.rows)),
                         "l"(call.valuesAddress + (size_t)first * ROW_BYTES),
                         "r"(rowCount * ROW_BYTES)
                         : "memory");
        const unsigned row =
            lane < rowCount ? call.convertToRow(call.loadIndex(first + lane)) : NO_ROW;
        for (unsigned isComplete = 0; !isComplete;)
            asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;\n"
                         "selp.u32 %0, 1, 0, p;}"
                         : "=r"(isComplete)
                         : "r"(barrier), "r"(phase)
                         : "memory");
        if (row != NO_ROW)
            asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add." PTX_ADD_TYPE
                         " [%0], [%1], %2;" ::"l"(call.getOutput() + (size_t)row * PITCH),
                         "r"(getSharedAddress(stage.rows[lane])), "r"(ROW_BYTES)
                         : "memory");
        // The next copy must not overwrite rows that a reduction has yet to read.
        asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
        __syncwarp();
    }
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

DEVICE_INLINE void addRows(const Call &call) {
    if (ARCH >= 90 && call.isAligned)
        return reduceInBulk(call);
    forEachFragment<BLOCK_SIZE>(call, [&](unsigned row, unsigned part, Fragment fragment) {
        addToOutput(call, row, part, fragment);
    });
}

#define PASSES(PASS) PASS(addRows, BLOCK_SIZE, 4, BLOCK_SIZE / 32 * sizeof(Stage), 0)
