// Kernels that poll %globaltimer, to measure its resolution and to detect preemption.

// Polls %globaltimer in one thread for params.durationNs. The
// smallest increment is the timer resolution. A large increment indicates that another process
// preempted this kernel.
extern "C" __global__ void sampleTimer(const __grid_constant__ TimerParams params) {
    TimerStats timerStats = {~0ULL};
    unsigned long long startNs = readGlobalTimer(params.tickMask), previousNs = startNs;
    while (previousNs == startNs)
        previousNs = readGlobalTimer(params.tickMask);
    startNs = previousNs;
    const unsigned startCycle = readCycleCounter();
    while (previousNs - startNs < params.durationNs) {
        const unsigned long long nowNs = readGlobalTimer(params.tickMask);
        timerStats.tickNs =
            nowNs > previousNs ? min(timerStats.tickNs, nowNs - previousNs) : timerStats.tickNs;
        timerStats.maxGapNs = max(timerStats.maxGapNs, nowNs - previousNs);
        if (nowNs - previousNs >= params.minGapNs) {
            timerStats.totalGapNs += nowNs - previousNs;
            timerStats.gapCount++;
        }
        previousNs = nowNs;
    }
    timerStats.elapsedCycles = readCycleCounter() - startCycle;
    timerStats.elapsedNs = previousNs - startNs;
    *(TimerStats *)params.stats = timerStats;
}

// Polls %globaltimer until params.maxGapCount gaps have ended, or for params.durationNs. One thread
// of each block polls. The others stay resident, because that lengthens a context switch.
extern "C" __global__ void recordGaps(const __grid_constant__ TimerParams params) {
    GapLog *gaps = (GapLog *)params.stats;
    const unsigned long long startNs = readGlobalTimer(params.tickMask);
    unsigned long long previousNs = startNs;
    unsigned gapCount = 0;
    while (threadIdx.x == 0 && gapCount < params.maxGapCount &&
           previousNs - startNs < params.durationNs) {
        const unsigned long long nowNs = readGlobalTimer(params.tickMask);
        if (nowNs - previousNs >= params.minGapNs) {
            if (blockIdx.x == 0) {
                gaps->beginNs[gapCount] = previousNs;
                gaps->endNs[gapCount] = nowNs;
            }
            gapCount++;
        }
        previousNs = nowNs;
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        gaps->count = gapCount;
    __syncthreads();
}
