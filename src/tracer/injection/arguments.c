#include "tracer/injection/arguments.h"

#include "tracer/injection/nvidia.h"

// Linux maps memory between these addresses.
static const uint64_t MIN_POINTER = 1ULL << 40, MAX_POINTER = 1ULL << 48;

ParameterLayout ParameterLayout_query(CUfunction function) {
    ParameterLayout layout = {0};
    size_t offset, size;
    for (size_t i = 0; i < MAX_ARGUMENT_COUNT && nvidia.getParameterInfo &&
                       nvidia.getParameterInfo(function, i, &offset, &size) == CUDA_SUCCESS;
         i++)
        layout.sizes[i] = size == 4 || size == 8 ? (uint8_t)size : 0;
    return layout;
}

LaunchArguments LaunchArguments_read(const ParameterLayout *layout, void *const *values) {
    LaunchArguments arguments = {0};
    for (size_t i = 0; values && i < MAX_ARGUMENT_COUNT; i++) {
        uint64_t *value = &arguments.values[i];
        if (layout->sizes[i] && values[i])
            memcpy(value, values[i], layout->sizes[i]);
        if (*value >= MIN_POINTER && *value < MAX_POINTER)
            *value = MIN_POINTER;
    }
    return arguments;
}

unsigned LaunchArguments_countDifferences(const LaunchArguments *a, const LaunchArguments *b) {
    unsigned differenceCount = 0;
    for (size_t i = 0; i < MAX_ARGUMENT_COUNT; i++)
        differenceCount += a->values[i] != b->values[i];
    return differenceCount;
}
