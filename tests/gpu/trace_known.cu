// Kernels whose atomic updates are known, for the tests of `atomscope trace`. For each site, prints
// "KERNEL OP TYPE SPACE UPDATES DISTINCT". Exits with 1 if a kernel computes a wrong result.
// Arguments select kernels by name; the default is all that the GPU supports.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr unsigned BLOCK_COUNT = 16, BLOCK_SIZE = 256, THREAD_COUNT = BLOCK_COUNT * BLOCK_SIZE;
constexpr unsigned BIN_COUNT = 64, ITEM_COUNT = 10007, TABLE_BYTES = 1 << 20;

__device__ unsigned getThreadIndex() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Half of the items fall into bin 0.
__host__ __device__ unsigned getBin(unsigned item) {
    return item % 2 ? item * 2654435761U >> 26 : 0;
}

__global__ void histogram(unsigned *bins) {
    for (unsigned item = getThreadIndex(); item < ITEM_COUNT; item += THREAD_COUNT)
        atomicAdd(&bins[getBin(item)], 1);
}

// The compiler aggregates an atomic on one address, so each warp executes it once.
__global__ void compaction(unsigned *table) {
    if (getThreadIndex() % 3 == 0)
        table[1 + atomicAdd(&table[0], 1)] = 1;
}

// Each pair of keys has the same home slot, so one of the two needs a second probe.
__global__ void hashInsert(unsigned *slots) {
    const unsigned key = getThreadIndex() + 1;
    unsigned slot = getThreadIndex() % (THREAD_COUNT / 2) * 2;
    while (atomicCAS(&slots[slot], 0, key) != 0)
        slot = (slot + 1) % THREAD_COUNT;
}

template <typename T, typename GetBin> __device__ void addInShared(T *table, GetBin getItemBin) {
    __shared__ T bins[BIN_COUNT];
    if (threadIdx.x < BIN_COUNT)
        bins[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned item = getThreadIndex(); item < ITEM_COUNT; item += THREAD_COUNT)
        atomicAdd(&bins[getItemBin(item)], T(1));
    __syncthreads();
    if (threadIdx.x < BIN_COUNT)
        table[blockIdx.x * BIN_COUNT + threadIdx.x] = bins[threadIdx.x];
}

__global__ void sharedU32(unsigned *table) {
    addInShared(table, getBin);
}

__global__ void sharedF32(float *table) {
    addInShared(table, getBin);
}

__global__ void sharedF64(double *table) {
    addInShared(table, getBin);
}

// A thread updates one address repeatedly, which resembles the retries of the CAS loop.
__global__ void sharedRepeat(float *table) {
    __shared__ float bins[32];
    bins[threadIdx.x % 32] = 0;
    __syncthreads();
#pragma unroll 1
    for (unsigned item = getThreadIndex(); item < ITEM_COUNT; item += THREAD_COUNT)
        atomicAdd(&bins[item % 32], 1.0f);
    __syncthreads();
    table[blockIdx.x * 32 + threadIdx.x % 32] = bins[threadIdx.x % 32];
}

__global__ void casLoop(float *bins) {
    unsigned *address = (unsigned *)&bins[getBin(getThreadIndex())], old = *address, expected;
    do {
        expected = old;
        old = atomicCAS(address, expected, __float_as_uint(__uint_as_float(expected) + 1));
    } while (old != expected);
}

__global__ void scalarF16(__half *bins) {
    atomicAdd(&bins[getThreadIndex() % BIN_COUNT * 2], __float2half(1));
}

__global__ void packedF16(__half2 *bins) {
    atomicAdd(&bins[getThreadIndex() % BIN_COUNT], __floats2half2_rn(1, 0));
}

__device__ __noinline__ void addThroughCall(unsigned *address) {
    atomicAdd(address, 1);
}

__global__ void deviceCall(unsigned *bins) {
    addThroughCall(&bins[getThreadIndex() % BIN_COUNT]);
}

__global__ void packedBf16(__nv_bfloat162 *bins) {
#if __CUDA_ARCH__ >= 900
    atomicAdd(&bins[getThreadIndex() % BIN_COUNT], __floats2bfloat162_rn(1, 0));
#endif
}

__global__ void vectorF32(float4 *bins) {
#if __CUDA_ARCH__ >= 900
    atomicAdd(&bins[getThreadIndex() % BIN_COUNT], make_float4(1, 0, 0, 0));
#endif
}

__global__ void bulkReduction(float *table) {
#if __CUDA_ARCH__ >= 900
    __shared__ __align__(16) float values[BLOCK_SIZE];
    values[threadIdx.x] = 1;
    asm volatile("fence.proxy.async;");
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(table),
                     "r"((unsigned)__cvta_generic_to_shared(values)), "n"(sizeof values));
#endif
}

// The compiler cannot tell the space of a pointer that a call passes.
__device__ __noinline__ void addThroughGenericPointer(float *address) {
    atomicAdd(address, 1.0f);
}

__global__ void genericPointer(float *table) {
    __shared__ float bins[BLOCK_SIZE];
    bins[threadIdx.x] = 0;
    __syncthreads();
    addThroughGenericPointer((gridDim.y > 1 ? table : bins) + threadIdx.x % BIN_COUNT);
    __syncthreads();
    table[getThreadIndex()] = bins[threadIdx.x];
}

#if __CUDA_ARCH__ >= 900 || !defined(__CUDA_ARCH__) && __CUDA_ARCH_LIST__ >= 900
#define CLUSTER_OF_TWO __cluster_dims__(2, 1, 1)
#else
#define CLUSTER_OF_TWO
#endif

template <typename T> __global__ void CLUSTER_OF_TWO clusterAdd(T *table) {
#if __CUDA_ARCH__ >= 900
    __shared__ T bins[BLOCK_SIZE];
    const auto cluster = cooperative_groups::this_cluster();
    bins[threadIdx.x] = 0;
    cluster.sync();
    atomicAdd(cluster.map_shared_rank(bins, cluster.block_rank() ^ 1) + threadIdx.x % BIN_COUNT,
              T(1));
    cluster.sync();
    table[getThreadIndex()] = bins[threadIdx.x];
#endif
}

__global__ void noAtomics(unsigned *table) {
    table[getThreadIndex()] = 1;
}

static int argumentCount;
static char **arguments;

static bool isSelected(const char *name) {
    for (int i = 1; i < argumentCount; i++)
        if (strcmp(arguments[i], name) == 0)
            return true;
    return argumentCount == 1;
}

// Launches `kernel` three times on a zeroed table, whose elements must then add up to
// `expectedSum`, or have that many nonzero values if `countsNonzero`.
template <typename Element, typename Pointer>
static void runKernel(const char *name, void (*kernel)(Pointer), double expectedSum,
                      const char *site, unsigned updateCount, unsigned distinctCount,
                      bool countsNonzero = false) {
    if (!isSelected(name))
        return;
    Pointer table;
    cudaMalloc(&table, TABLE_BYTES);
    for (int launch = 0; launch < 3; launch++) {
        std::vector<Element> elements(TABLE_BYTES / sizeof(Element));
        cudaMemset(table, 0, TABLE_BYTES);
        kernel<<<BLOCK_COUNT, BLOCK_SIZE>>>(table);
        const cudaError_t status =
            cudaMemcpy(elements.data(), table, TABLE_BYTES, cudaMemcpyDefault);
        double sum = 0;
        for (const Element &element : elements)
            sum += countsNonzero ? (float)element != 0 : (float)element;
        if (status != cudaSuccess || sum != expectedSum) {
            fprintf(stderr, "%s: launch %d: the sum is %g, expected %g (%s)\n", name, launch + 1,
                    sum, expectedSum, cudaGetErrorName(status));
            exit(1);
        }
    }
    cudaFree(table);
    if (site)
        printf("%s %s %u %u\n", name, site, updateCount, distinctCount);
}

#define RUN(Element, kernel, ...) runKernel<Element>(#kernel, kernel, __VA_ARGS__)

int main(int argc, char **argv) {
    argumentCount = argc;
    arguments = argv;
    RUN(unsigned, histogram, ITEM_COUNT, "add u32 global", ITEM_COUNT, BIN_COUNT);
    RUN(unsigned, compaction, (THREAD_COUNT + 2) / 3 * 2, "add u32 global", THREAD_COUNT / 32, 1);
    RUN(unsigned, hashInsert, THREAD_COUNT, "cas b32 global", THREAD_COUNT * 3 / 2, THREAD_COUNT,
        true);
    RUN(unsigned, sharedU32, ITEM_COUNT, "add u32 shared", ITEM_COUNT, BIN_COUNT);
    RUN(float, sharedF32, ITEM_COUNT, "add f32 shared", ITEM_COUNT, BIN_COUNT);
    RUN(double, sharedF64, ITEM_COUNT, "add f64 shared", ITEM_COUNT, BIN_COUNT);
    RUN(float, sharedRepeat, ITEM_COUNT, "add f32 shared", ITEM_COUNT, 32);
    RUN(float, casLoop, THREAD_COUNT, "add f32 global", THREAD_COUNT, BIN_COUNT);
    RUN(__half, scalarF16, THREAD_COUNT, "add f16 global", THREAD_COUNT, BIN_COUNT);
    RUN(__half, packedF16, THREAD_COUNT, "add f16x2 global", THREAD_COUNT, BIN_COUNT);
    RUN(unsigned, deviceCall, THREAD_COUNT, "add u32 global", THREAD_COUNT, BIN_COUNT);
    RUN(float, genericPointer, THREAD_COUNT, "add f32 shared", THREAD_COUNT, BIN_COUNT);
    RUN(unsigned, noAtomics, THREAD_COUNT, nullptr, 0, 0);
    int major = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    if (major < 9)
        return 0;
    RUN(__nv_bfloat16, packedBf16, THREAD_COUNT, "add bf16x2 global", THREAD_COUNT, BIN_COUNT);
    RUN(int, clusterAdd<int>, THREAD_COUNT, "add u32 cluster", THREAD_COUNT, 2 * BIN_COUNT);
    RUN(float, clusterAdd<float>, THREAD_COUNT, "add f32 cluster", THREAD_COUNT, 2 * BIN_COUNT);
    RUN(float, vectorF32, THREAD_COUNT, "add f32x4 global", THREAD_COUNT, BIN_COUNT);
    RUN(float, bulkReduction, THREAD_COUNT, "add f32 global", THREAD_COUNT / 4, BLOCK_SIZE / 4);
    return 0;
}
