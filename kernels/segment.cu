// segment: segmented reduction in registers.
//
// Each thread sums one fragment of consecutive updates, and issues an atomic
// only when the row changes. This is effective for sorted or clustered indices.
#define KERNEL_PASSES
#define KERNEL_COPIES

// A group of threads processes one contiguous span of the updates. For narrow
// rows it takes several batches side by side, so that a warp's loads coalesce.
constexpr unsigned BATCHES_PER_STEP = FRAGMENTS_PER_ROW >= 8 ? 1 : 32 / FRAGMENTS_PER_ROW;
constexpr unsigned GROUP_SIZE = BATCHES_PER_STEP * FRAGMENTS_PER_ROW,
                   STEP = BATCHES_PER_STEP * BATCH_SIZE;

DEVICE_INLINE void addBatch(const Call &call, RunAccumulator<Destination> &run, unsigned first) {
    const auto indices = call.loadIndices<BATCH_SIZE>(first);
    Array<Fragment, BATCH_SIZE> fragments;
    if constexpr (FRAGMENTS_PER_ROW == 1) {
        fragments = bitCast<decltype(fragments)>(
            call.loadValues<BATCH_SIZE * FRAGMENT_LENGTH>((size_t)first * WIDTH));
    } else {
#pragma unroll
        for (unsigned i = 0; i < BATCH_SIZE; i++)
            fragments[i] = loadFragment(call, first + i, run.part);
    }
#pragma unroll
    for (unsigned i = 0; i < BATCH_SIZE; i++)
        run.add(call.convertToRow(indices[i]), fragments[i]);
}

DEVICE_INLINE void reduceSpans(const Call &call) {
    const Destination destination(call);
    const unsigned groupCount = max(1U, getGridThreadCount() / GROUP_SIZE),
                   spanLength = DIVIDE_ROUND_UP(call.count, groupCount * STEP) * STEP;
    for (unsigned thread = getGridThreadIndex(); thread < groupCount * GROUP_SIZE;
         thread += getGridThreadCount()) {
        const unsigned begin = thread / GROUP_SIZE * spanLength,
                       end = min(call.count, begin + spanLength);
        RunAccumulator<Destination> run = {destination, thread % FRAGMENTS_PER_ROW};
        unsigned first = begin + thread % GROUP_SIZE / FRAGMENTS_PER_ROW * BATCH_SIZE;
        for (; first + BATCH_SIZE <= end; first += STEP)
            addBatch(call, run, first);
#pragma unroll 1
        for (; first < end; first++)
            run.add(call.convertToRow(call.loadIndex(first)), loadFragment(call, first, run.part));
        run.flush();
    }
}

#define PASSES(PASS) PASS(reduceSpans, 256, 4, 0, 0)
