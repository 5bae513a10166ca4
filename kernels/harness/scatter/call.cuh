// The arguments of a scatter call as its passes see them, and loads from its input arrays.

#ifdef __CUDA_ARCH__
constexpr int ARCH = __CUDA_ARCH__ / 10;
#else
constexpr int ARCH = 0;
#endif
#ifndef INDEX_TYPE
#define INDEX_TYPE DEFAULT_INDEX_TYPE
#endif
typedef INDEX_TYPE Index;
#if HAS_VALUES
constexpr bool LOADS_VALUES = true;
#else
constexpr bool LOADS_VALUES = false; // every operand is 1
#endif

#define DEVICE_INLINE __device__ __forceinline__
#define DIVIDE_ROUND_UP(dividend, divisor) (((dividend) + (divisor)-1) / (divisor))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

// Replaces an index that is out of range. Such an update is skipped.
constexpr unsigned NO_ROW = ~0U;

extern __shared__ __align__(128) char dynamicShared[];

template <typename Element, unsigned LENGTH> struct Array {
    Element elements[LENGTH];

    DEVICE_INLINE Element &operator[](unsigned i) {
        return elements[i];
    }

    DEVICE_INLINE const Element &operator[](unsigned i) const {
        return elements[i];
    }
};

// Loads an aligned object with the evict-first policy, so that L2 retains the output instead.
template <typename Object> DEVICE_INLINE Object loadStreaming(const Object *address) {
    if constexpr (sizeof(Object) >= 16) {
        Array<uint4, sizeof(Object) / 16> words;
#pragma unroll
        for (unsigned i = 0; i < sizeof(Object) / 16; i++)
            words[i] = __ldcs((const uint4 *)address + i);
        return bitCast<Object>(words);
    } else if constexpr (sizeof(Object) == 8) {
        return bitCast<Object>(__ldcs((const unsigned long long *)address));
    } else if constexpr (sizeof(Object) == 4) {
        return bitCast<Object>(__ldcs((const unsigned *)address));
    } else if constexpr (sizeof(Object) == 2) {
        return bitCast<Object>(__ldcs((const unsigned short *)address));
    } else {
        return bitCast<Object>(__ldcs((const unsigned char *)address));
    }
}

// Loads LENGTH elements from an address that need not be aligned to their total size.
template <unsigned LENGTH, typename Element>
DEVICE_INLINE Array<Element, LENGTH> loadMisaligned(const Element *address) {
    if constexpr (sizeof(Element) == 2 && LENGTH >= 4) {
        // Shifts the elements into words one at a time. Unrolled, each would occupy a register.
        Array<unsigned, LENGTH / 2> words = {};
#pragma unroll 1
        for (unsigned i = 0; i < LENGTH; i++) {
            const unsigned next = __ldcs((const unsigned short *)address + i);
#pragma unroll
            for (unsigned word = 0; word < LENGTH / 2; word++)
                words[word] = __funnelshift_r(words[word],
                                              word + 1 < LENGTH / 2 ? words[word + 1] : next, 16);
        }
        return bitCast<Array<Element, LENGTH>>(words);
    } else {
        Array<Element, LENGTH> elements;
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++)
            elements[i] = loadStreaming(address + i);
        return elements;
    }
}

// `isAligned` must be a constant after inlining: choosing between two arrays at run time can hang
// the CUDA 13.0 compiler. LENGTH is a power of two. If `isAligned`, the address is a multiple of 16
// or of the array's size.
template <unsigned LENGTH, typename Element>
DEVICE_INLINE Array<Element, LENGTH> loadArray(const Element *address, bool isAligned) {
    if (LENGTH == 1 || isAligned)
        return loadStreaming((const Array<Element, LENGTH> *)address);
    return loadMisaligned<LENGTH>(address);
}

// Only narrow rows need vector loads of their indices.
constexpr bool HAS_NARROW_ROWS = WIDTH * sizeof(Value) <= 32;

// For each `position` below `count`, the call combines the WIDTH values of that position into row
// indices[position] of the output. Rows are PITCH elements apart.
struct Call : CallArguments {
    // The output and the values start at multiples of 16 bytes. With HAS_NARROW_ROWS, so do the
    // indices.
    bool isAligned;

    DEVICE_INLINE Value *getOutput() const {
        return (Value *)__cvta_global_to_generic(outAddress);
    }

    template <typename Element> DEVICE_INLINE Element *getWorkspace() const {
        return (Element *)__cvta_global_to_generic(workspaceAddress);
    }

    DEVICE_INLINE unsigned convertToRow(Index index) const {
        return (unsigned long long)index < rowCount ? (unsigned)index : NO_ROW;
    }

    // In both loads, LENGTH is a power of two, and the first position or element is a multiple of
    // it.
    template <unsigned LENGTH>
    DEVICE_INLINE Array<Index, LENGTH> loadIndices(size_t firstPosition) const {
        return loadArray<LENGTH>((const Index *)indicesAddress + firstPosition,
                                 HAS_NARROW_ROWS && isAligned);
    }

    DEVICE_INLINE Index loadIndex(size_t position) const {
        return loadIndices<1>(position)[0];
    }

    // The values of a position start at element position * WIDTH.
    template <unsigned LENGTH>
    DEVICE_INLINE Array<Value, LENGTH> loadValues(size_t firstElement) const {
#if HAS_VALUES
        return loadArray<LENGTH>((const Value *)valuesAddress + firstElement, isAligned);
#else
        Array<Value, LENGTH> ones;
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++)
            ones[i] = splat(toScalarType(1));
        return ones;
#endif
    }
};

DEVICE_INLINE unsigned getGridThreadIndex() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

DEVICE_INLINE unsigned getGridThreadCount() {
    return gridDim.x * blockDim.x;
}

// Zeroes `byteCount` bytes, rounded up to a multiple of 16, with all threads of the grid.
DEVICE_INLINE void clearGlobal(void *address, size_t byteCount) {
    for (size_t i = getGridThreadIndex(); i * 16 < byteCount; i += getGridThreadCount())
        ((uint4 *)address)[i] = {};
}
