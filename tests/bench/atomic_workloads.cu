// Kernels whose time is dominated by one atomic instruction, for `atomscope trace` and `report`.
// Usage: atomic_workloads [NAME [UPDATE_COUNT]]. Runs each kernel, or only NAME, a few times, and
// prints its name and median duration in microseconds.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <vector>

constexpr unsigned BLOCK_SIZE = 256, LAUNCH_COUNT = 7, DEFAULT_UPDATE_COUNT = 1 << 22;
constexpr size_t TABLE_BYTES = 1 << 30;

#define CHECK(call)                                                                                \
    if (const cudaError_t status = (call)) {                                                       \
        fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status));                            \
        exit(1);                                                                                   \
    }

#define FOR_EACH_UPDATE(i)                                                                         \
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)

// Defines a kernel that executes the statement for each `i` below `count`.
#define DEFINE_KERNEL(name, Element, ...)                                                          \
    extern "C" __global__ void name(const unsigned *indices, unsigned count, void *memory) {       \
        Element *table = (Element *)memory;                                                        \
        FOR_EACH_UPDATE(i) {                                                                       \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

#define DEFINE_SHARED_KERNEL(name, Element, operand)                                               \
    extern "C" __global__ void name(const unsigned *indices, unsigned count, void *memory) {       \
        __shared__ Element bins[BLOCK_SIZE];                                                       \
        bins[threadIdx.x] = 0;                                                                     \
        __syncthreads();                                                                           \
        FOR_EACH_UPDATE(i) {                                                                       \
            atomicAdd(&bins[indices[i]], operand);                                                 \
        }                                                                                          \
        __syncthreads();                                                                           \
        ((Element *)memory)[blockIdx.x * BLOCK_SIZE + threadIdx.x] = bins[threadIdx.x];            \
    }

DEFINE_KERNEL(histogram, unsigned, atomicAdd(&table[indices[i]], 1))
DEFINE_KERNEL(zipf_f32, float, atomicAdd(&table[indices[i]], 1.5F))
DEFINE_KERNEL(uniform_f32, float, atomicAdd(&table[indices[i]], 1.5F))
DEFINE_KERNEL(sorted_f32, float, atomicAdd(&table[indices[i]], 1.5F))
DEFINE_KERNEL(large_table, float, atomicAdd(&table[indices[i]], 1.5F))
DEFINE_KERNEL(wide_rows, float, atomicAdd(&table[indices[i / 128] * 128 + i % 128], 1.5F))
DEFINE_KERNEL(max_u64, unsigned long long, atomicMax(&table[indices[i]], i))
DEFINE_KERNEL(pairs_f16, __half2, atomicAdd(&table[indices[i]], __floats2half2_rn(0.5F, 0.5F)))
DEFINE_KERNEL(compaction, unsigned, if (indices[i] == 0) table[1024 + atomicAdd(&table[0], 1)] = i)
DEFINE_KERNEL(bucket_append, unsigned, if (atomicAdd(&table[indices[i]], 1) == ~0U) table[0] = i)
DEFINE_KERNEL(hash_claim, unsigned long long,
              if (atomicCAS(&table[indices[i]], 0, i + 1) == ~0ULL) table[0] = i)
DEFINE_SHARED_KERNEL(shared_u32, unsigned, count)
DEFINE_SHARED_KERNEL(shared_f32, float, 1.5F)
DEFINE_KERNEL(thirty_million, float, atomicAdd(&table[indices[i]], 1.5F))

enum Distribution { UNIFORM, ZIPF, SORTED };

struct Workload {
    const char *name;
    void (*kernel)(const unsigned *, unsigned, void *);
    Distribution distribution;
    unsigned indexRange;
    bool isPersistent; // one wave of blocks with a grid-stride loop, instead of a thread per update
    unsigned updateCount = DEFAULT_UPDATE_COUNT;
};

#define WORKLOAD(kernel, ...)                                                                      \
    { #kernel, kernel, __VA_ARGS__ }
static const Workload WORKLOADS[] = {
    WORKLOAD(histogram, UNIFORM, 256, true),
    WORKLOAD(zipf_f32, ZIPF, 4096, true),
    WORKLOAD(uniform_f32, UNIFORM, 1 << 20, false),
    WORKLOAD(sorted_f32, SORTED, 4096, false),
    WORKLOAD(large_table, UNIFORM, 1 << 28, true),
    WORKLOAD(wide_rows, ZIPF, 256, false),
    WORKLOAD(max_u64, ZIPF, 1 << 16, false),
    WORKLOAD(pairs_f16, UNIFORM, 4096, true),
    WORKLOAD(compaction, UNIFORM, 4, false),
    WORKLOAD(bucket_append, UNIFORM, 4096, true),
    WORKLOAD(hash_claim, UNIFORM, 1 << 20, false),
    WORKLOAD(shared_u32, SORTED, 256, true),
    WORKLOAD(shared_f32, ZIPF, 256, true),
    WORKLOAD(thirty_million, ZIPF, 1 << 20, false, 30000000),
};

static std::vector<unsigned> generateIndices(const Workload &workload) {
    std::vector<unsigned> indices(workload.updateCount);
    unsigned long long state = 1;
    for (size_t i = 0; i < indices.size(); i++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        const float fraction = (float)(state >> 40) * 0x1p-24F;
        const unsigned range = workload.indexRange;
        indices[i] = workload.distribution == UNIFORM ? (state >> 32) * range >> 32
                     : workload.distribution == ZIPF  ? (unsigned)powf(range, fraction) - 1
                                                      : i * range / indices.size();
    }
    return indices;
}

// Keeps the GPU busy, so that the events do not include the host's launch latency.
__global__ void delayStream() {
    for (const long long start = clock64(); clock64() - start < 200000;)
        continue;
}

static float timeWorkload(const Workload &workload, unsigned gridSize, const unsigned *indices,
                          void *table) {
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    float durationsMs[LAUNCH_COUNT];
    for (float &durationMs : durationsMs) {
        CHECK(cudaMemsetAsync(table, 0, std::min(TABLE_BYTES, workload.indexRange * 8UL)));
        delayStream<<<1, 1>>>();
        CHECK(cudaEventRecord(start));
        workload.kernel<<<gridSize, BLOCK_SIZE>>>(indices, workload.updateCount, table);
        CHECK(cudaEventRecord(end));
        CHECK(cudaEventSynchronize(end));
        CHECK(cudaEventElapsedTime(&durationMs, start, end));
    }
    std::sort(durationsMs, durationsMs + LAUNCH_COUNT);
    return 1000 * durationsMs[LAUNCH_COUNT / 2];
}

int main(int argc, char **argv) {
    cudaDeviceProp device;
    void *table;
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaMalloc(&table, TABLE_BYTES));
    for (Workload workload : WORKLOADS) {
        if (argc > 1 ? strcmp(argv[1], workload.name) : workload.updateCount > DEFAULT_UPDATE_COUNT)
            continue;
        if (argc > 2)
            workload.updateCount = strtoul(argv[2], nullptr, 10);
        const std::vector<unsigned> hostIndices = generateIndices(workload);
        const size_t byteCount = hostIndices.size() * sizeof(unsigned);
        const unsigned gridSize =
            workload.isPersistent
                ? device.multiProcessorCount * (device.maxThreadsPerMultiProcessor / BLOCK_SIZE)
                : (workload.updateCount + BLOCK_SIZE - 1) / BLOCK_SIZE;
        unsigned *indices;
        CHECK(cudaMalloc(&indices, byteCount));
        CHECK(cudaMemcpy(indices, hostIndices.data(), byteCount, cudaMemcpyHostToDevice));
        printf("%s %.2f\n", workload.name, timeWorkload(workload, gridSize, indices, table));
        CHECK(cudaFree(indices));
    }
    return 0;
}
