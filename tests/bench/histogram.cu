// Times complete histogram calls of CUB and of those that `atomscope advise` exports. Reads
// commands from standard input, and prints one line for each:
//     write BINS DISTRIBUTION SKEW PATH     appends 2^26 raw u32 indices to PATH
//     time BINS DISTRIBUTION SKEW LIBRARY   prints Gop/s of scatter() in LIBRARY and of CUB
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <cub/device/device_histogram.cuh>
#include <dlfcn.h>
#include <numeric>
#include <random>
#include <vector>

constexpr size_t INDEX_COUNT = 1 << 26;

// `distribution` is the first letter of uniform, zipf, sorted or constant.
__global__ void generateIndices(unsigned *indices, unsigned binCount, char distribution,
                                const double *cdf, const unsigned *keys) {
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15ULL;
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93ULL;
    const double uniformSample = (bits >> 11) * 0x1p-53;
    unsigned low = 0, high = binCount - 1;
    while (distribution == 'z' && low < high) {
        const unsigned middle = (low + high) / 2;
        if (cdf[middle] < uniformSample * cdf[binCount - 1])
            low = middle + 1;
        else
            high = middle;
    }
    indices[i] = distribution == 'u'   ? (unsigned)(uniformSample * binCount)
                 : distribution == 'z' ? keys[low]
                 : distribution == 's' ? (unsigned)(i * binCount / INDEX_COUNT)
                                       : binCount - 1;
}

template <typename T> T *allocateOnDevice(size_t elementCount, const T *source = nullptr) {
    T *deviceBuffer;
    cudaMalloc(&deviceBuffer, elementCount * sizeof(T));
    if (source)
        cudaMemcpy(deviceBuffer, source, elementCount * sizeof(T), cudaMemcpyDefault);
    return deviceBuffer;
}

std::vector<unsigned> copyToHost(const unsigned *source, size_t elementCount) {
    std::vector<unsigned> hostValues(elementCount);
    cudaMemcpy(hostValues.data(), source, elementCount * sizeof *source, cudaMemcpyDefault);
    return hostValues;
}

void initIndices(unsigned *indices, unsigned binCount, char distribution, double skew) {
    std::vector<double> cdf(binCount);
    std::vector<unsigned> keys(binCount);
    for (unsigned rank = 0; rank < binCount; rank++)
        cdf[rank] = (rank ? cdf[rank - 1] : 0) + std::pow(rank + 1, -skew);
    std::iota(keys.begin(), keys.end(), 0);
    std::shuffle(keys.begin(), keys.end(), std::mt19937(1));
    double *deviceCdf = allocateOnDevice(binCount, cdf.data());
    unsigned *deviceKeys = allocateOnDevice(binCount, keys.data());
    generateIndices<<<INDEX_COUNT / 256, 256>>>(indices, binCount, distribution, deviceCdf,
                                                deviceKeys);
    cudaFree(deviceCdf);
    cudaFree(deviceKeys);
}

// Returns the median Gop/s of 21 calls timed with CUDA events, after 10 warm-up calls.
template <typename LaunchFunction> double measureGops(LaunchFunction launchHistogram) {
    constexpr int TIMED_CALL_COUNT = 21;
    cudaEvent_t events[TIMED_CALL_COUNT + 1];
    for (cudaEvent_t &event : events)
        cudaEventCreate(&event);
    for (int i = -10; i < TIMED_CALL_COUNT; i++) {
        launchHistogram();
        cudaEventRecord(events[std::max(0, i + 1)]);
    }
    cudaDeviceSynchronize();
    float elapsedMs[TIMED_CALL_COUNT];
    for (int i = 0; i < TIMED_CALL_COUNT; i++)
        cudaEventElapsedTime(&elapsedMs[i], events[i], events[i + 1]);
    std::sort(elapsedMs, elapsedMs + TIMED_CALL_COUNT);
    return INDEX_COUNT / elapsedMs[TIMED_CALL_COUNT / 2] / 1e6;
}

bool compareWithCub(const unsigned *indices, unsigned binCount, const char *path) {
    using ScatterFunction = cudaError_t(void *, size_t, const void *, const void *, size_t, void *,
                                        size_t *, cudaStream_t);
    void *library = dlopen(path, RTLD_NOW);
    const auto scatter = (ScatterFunction *)(library ? dlsym(library, "scatter") : nullptr);
    if (!scatter)
        return false;
    unsigned *generatedCounts = allocateOnDevice<unsigned>(binCount),
             *cubCounts = allocateOnDevice<unsigned>(binCount);
    size_t workspaceBytes = 0;
    scatter(nullptr, binCount, nullptr, nullptr, INDEX_COUNT, nullptr, &workspaceBytes, nullptr);
    char *workspace = allocateOnDevice<char>(workspaceBytes), *cubStorage = nullptr;
    size_t cubStorageBytes = 0;
    const auto callCub = [&] {
        cub::DeviceHistogram::HistogramEven(cubStorage, cubStorageBytes, indices, cubCounts,
                                            (int)binCount + 1, 0U, binCount, (int)INDEX_COUNT);
    };
    callCub(); // with null cubStorage, CUB only sets cubStorageBytes
    cubStorage = allocateOnDevice<char>(cubStorageBytes);
    const double generatedGops = measureGops([&] {
        cudaMemsetAsync(generatedCounts, 0, binCount * sizeof *generatedCounts);
        scatter(generatedCounts, binCount, indices, nullptr, INDEX_COUNT, workspace,
                &workspaceBytes, nullptr);
    });
    printf("%g %g\n", generatedGops, measureGops(callCub));
    const bool countsMatch =
        copyToHost(generatedCounts, binCount) == copyToHost(cubCounts, binCount);
    for (void *deviceBuffer :
         {(void *)generatedCounts, (void *)cubCounts, (void *)workspace, (void *)cubStorage})
        cudaFree(deviceBuffer);
    return countsMatch;
}

bool appendIndices(const unsigned *indices, const char *path) {
    FILE *file = fopen(path, "ab");
    return file &&
           fwrite(copyToHost(indices, INDEX_COUNT).data(), sizeof *indices, INDEX_COUNT, file) ==
               INDEX_COUNT &&
           fclose(file) == 0 && puts("written") >= 0;
}

int main() {
    unsigned *indices = allocateOnDevice<unsigned>(INDEX_COUNT), binCount;
    char command[16], distribution[16], path[4096];
    double skew;
    while (scanf("%15s %u %15s %lf %4095[^\n]", command, &binCount, distribution, &skew, path) ==
           5) {
        initIndices(indices, binCount, distribution[0], skew);
        const bool succeeded = strcmp(command, "write") ? compareWithCub(indices, binCount, path)
                                                        : appendIndices(indices, path);
        if (!succeeded || cudaGetLastError()) {
            fprintf(stderr, "histogram: %s %u %s failed, or the counts differ\n", command, binCount,
                    distribution);
            return 1;
        }
        fflush(stdout);
    }
}
