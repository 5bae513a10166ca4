// Launches one kernel in the way that the argument names, for tests/gpu/trace.sh. Prints the number
// of updates that reached memory.
#include <cooperative_groups.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

constexpr unsigned BLOCK_SIZE = 256, BIN_COUNT = 1024;

__global__ void countThreads(unsigned *bins) {
    atomicAdd(&bins[(blockIdx.x * BLOCK_SIZE + threadIdx.x) % BIN_COUNT], 1);
}

__global__ void spinThenCount(unsigned *bins, unsigned long long durationNs) {
    unsigned long long startNs, nowNs;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(startNs));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nowNs));
    while (nowNs - startNs < durationNs);
    atomicAdd(bins, 1);
}

__global__ void synchronizeThenCount(unsigned *bins) {
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0)
        atomicAdd(&bins[threadIdx.x], 1);
}

// The launch fails if instrumentation lowers the kernel's occupancy.
static void launchCooperatively(unsigned *bins) {
    int blocksPerSm, smCount;
    void *arguments[] = {&bins};
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocksPerSm, synchronizeThenCount, BLOCK_SIZE,
                                                  0);
    cudaDeviceGetAttribute(&smCount, cudaDevAttrMultiProcessorCount, 0);
    for (int i = 0; i < 2; i++)
        cudaLaunchCooperativeKernel((void *)synchronizeThenCount, blocksPerSm * smCount, BLOCK_SIZE,
                                    arguments);
}

static void launchInThreads(unsigned *bins) {
    std::vector<std::thread> threads;
    for (unsigned blockCount = 1; blockCount <= 4; blockCount++)
        threads.emplace_back([=] {
            cudaStream_t stream;
            cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
            for (int i = 0; i < 100; i++)
                countThreads<<<blockCount, BLOCK_SIZE, 0, stream>>>(bins);
        });
    for (std::thread &thread : threads)
        thread.join();
}

static void launchInGraph(unsigned *bins) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    countThreads<<<2, BLOCK_SIZE, 0, stream>>>(bins);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&instance, graph, 0);
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(instance, stream);
    // The graph must still run after its kernel has been instrumented and restored.
    countThreads<<<1, BLOCK_SIZE, 0, stream>>>(bins);
    cudaGraphLaunch(instance, stream);
}

int main(int argc, char **argv) {
    const std::string scenario = argc > 1 ? argv[1] : "";
    unsigned *bins, hostBins[BIN_COUNT], total = 0;
    if (scenario == "reset") {
        cudaMalloc(&bins, sizeof hostBins);
        countThreads<<<1, BLOCK_SIZE>>>(bins);
        cudaDeviceReset();
    }
    cudaMalloc(&bins, sizeof hostBins);
    cudaMemset(bins, 0, sizeof hostBins);
    cudaDeviceSynchronize();
    if (scenario == "threads") {
        launchInThreads(bins);
    } else if (scenario == "graph") {
        launchInGraph(bins);
    } else if (scenario == "cooperative") {
        launchCooperatively(bins);
    } else if (scenario == "spin") {
        for (int i = 0; i < 6; i++)
            spinThenCount<<<1, 1>>>(bins, 20000);
    } else {
        countThreads<<<scenario == "large" ? 20000 : 2, BLOCK_SIZE>>>(bins);
    }
    if (scenario == "fault")
        countThreads<<<3, BLOCK_SIZE>>>(nullptr);
    if (scenario == "fork" && fork() == 0)
        exit(0);
    wait(nullptr);
    if (cudaDeviceSynchronize() != cudaSuccess)
        abort();
    cudaMemcpy(hostBins, bins, sizeof hostBins, cudaMemcpyDeviceToHost);
    for (unsigned count : hostBins)
        total += count;
    printf("%u\n", total);
}
