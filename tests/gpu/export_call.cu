// Calls the scatter() of an exported file as a user's program would, and compares its sums with the
// host's. ELEMENT, INDEX and ROW_WIDTH describe the file. HAS_RESULTS also checks returned
// positions.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

extern "C" cudaError_t scatter(void *out, size_t rowCount, const void *indices, const void *values,
                               size_t count,
#ifdef HAS_RESULTS
                               void *results,
#endif
                               void *workspace, size_t *workspaceBytes, cudaStream_t stream);

#define CHECK(condition)                                                                           \
    if (!(condition))                                                                              \
    fprintf(stderr, "line %d: failed: %s\n", __LINE__, #condition), exit(1)

// An allocation of exactly the vector's size, so that compute-sanitizer detects any access past it.
template <typename T> struct DeviceArray {
    T *data;
    size_t length;

    explicit DeviceArray(const std::vector<T> &elements) : length(elements.size()) {
        CHECK(cudaMalloc(&data, length * sizeof(T)) == cudaSuccess);
        cudaMemcpy(data, elements.data(), length * sizeof(T), cudaMemcpyDefault);
    }

    ~DeviceArray() {
        cudaFree(data);
    }

    std::vector<T> copyToHost() const {
        std::vector<T> elements(length);
        CHECK(cudaMemcpy(elements.data(), data, length * sizeof(T), cudaMemcpyDefault) == 0);
        return elements;
    }
};

static void testShape(size_t count, size_t rowCount, cudaStream_t stream) {
    std::mt19937 generator(1);
    std::vector<INDEX> indices(count);
    std::vector<ELEMENT> values(count * ROW_WIDTH), expected(rowCount * ROW_WIDTH);
    const DeviceArray<ELEMENT> out(expected), results(values);
    for (size_t i = 0; i < count; i++) {
        indices[i] = generator() % 4 ? generator() % (rowCount + 2) - 1 : rowCount - 1;
        for (size_t column = 0; column < ROW_WIDTH; column++) {
            const ELEMENT value = values[i * ROW_WIDTH + column] = 1 + generator() % 9;
            if ((size_t)indices[i] < rowCount)
                expected[indices[i] * ROW_WIDTH + column] += value;
        }
    }
    const DeviceArray<INDEX> deviceIndices(indices);
    const DeviceArray<ELEMENT> deviceValues(values);
    const auto callScatter = [&](void *workspace, size_t *workspaceBytes) {
        return scatter(out.data, rowCount, deviceIndices.data, deviceValues.data, count,
#ifdef HAS_RESULTS
                       results.data,
#endif
                       workspace, workspaceBytes, stream);
    };
    size_t workspaceBytes = 0, tooFewBytes = 0;
    CHECK(callScatter(nullptr, &workspaceBytes) == cudaSuccess);
    const DeviceArray<char> workspace(std::vector<char>(workspaceBytes, 0x5b));
    CHECK(workspaceBytes <= 16 ||
          callScatter(workspace.data, &tooFewBytes) == cudaErrorInvalidValue);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(callScatter(workspace.data, &workspaceBytes) == cudaSuccess);
    CHECK(out.copyToHost() == expected);
#ifdef HAS_RESULTS // in order of their positions, the updates of a row must tile [0, sum)
    const std::vector<ELEMENT> positions = results.copyToHost();
    std::vector<std::pair<ELEMENT, size_t>> updates;
    for (size_t i = 0; i < count; i++)
        if ((size_t)indices[i] < rowCount)
            updates.emplace_back(positions[i], i);
    std::sort(updates.begin(), updates.end());
    std::vector<ELEMENT> nextPositions(rowCount);
    for (const auto &[position, i] : updates) {
        CHECK(position == nextPositions[indices[i]]);
        nextPositions[indices[i]] += values[i];
    }
#endif
}

int main() {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream) == cudaSuccess);
    for (const size_t count : {0, 1, 60001})
        for (const size_t rowCount : {1, 999, 60001})
            testShape(count, rowCount, stream);
}
