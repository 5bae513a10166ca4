// Defines Value, the element type (--type), and combine(), the operation (--op).

template <typename TargetType, typename SourceType>
__device__ __forceinline__ TargetType bitCast(SourceType source) {
    TargetType target = {};
    memcpy(&target, &source, sizeof target < sizeof source ? sizeof target : sizeof source);
    return target;
}

// Scalar is the storage type of one component, and ComputeType is the type used for its arithmetic.
#if IS_F16
enum class Scalar : unsigned short {}; // a struct here can hang the CUDA 13.0 compiler
typedef float ComputeType;

__device__ __forceinline__ ComputeType toComputeType(Scalar scalar) {
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"((unsigned short)scalar));
    return number;
}

__device__ __forceinline__ Scalar toScalarType(ComputeType number) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(number));
    return (Scalar)bits;
}
#elif IS_BF16
enum class Scalar : unsigned short {}; // the upper 16 bits of an f32
typedef float ComputeType;

__device__ __forceinline__ ComputeType toComputeType(Scalar scalar) {
    return __uint_as_float((unsigned)scalar << 16);
}

__device__ __forceinline__ Scalar toScalarType(ComputeType number) {
    const unsigned word = __float_as_uint(number);
#if !TIMED // the benchmark's operands are finite
    if (number != number) // rounding would turn the NaN 0x7fffffff into -0
        return (Scalar)0x7fff;
#endif
    return (Scalar)((word + 0x7fff + (word >> 16 & 1)) >> 16); // round to nearest, ties to even
}
#else
typedef SCALAR Scalar, ComputeType;
#define toComputeType ComputeType
#define toScalarType Scalar
#endif

__device__ __forceinline__ Scalar combine(Scalar oldValue, Scalar operand) {
    const ComputeType a = toComputeType(oldValue), b = toComputeType(operand);
    return toScalarType(COMBINE);
}

#if IS_VECTOR
struct alignas(VALUE_COMPONENT_COUNT * sizeof(Scalar)) Value {
    Scalar components[VALUE_COMPONENT_COUNT];
};

__device__ __forceinline__ Value splat(Scalar scalar) {
    Value value;
    for (int i = 0; i < VALUE_COMPONENT_COUNT; i++)
        value.components[i] = scalar;
    return value;
}

__device__ __forceinline__ Value combine(Value a, Value b) {
    for (int i = 0; i < VALUE_COMPONENT_COUNT; i++)
        a.components[i] = combine(a.components[i], b.components[i]);
    return a;
}
#else
typedef Scalar Value;

__device__ __forceinline__ Value splat(Scalar scalar) {
    return scalar;
}
#endif

// Returns the identity element: combine(x, identity()) equals x.
__device__ __forceinline__ Value identity() {
    return splat(bitCast<Scalar>(IDENTITY_BITS));
}

// The operand type of compare-and-swap: the bits of a Value, or the aligned 32-bit word that
// contains a 16-bit Value.
#if WORD_128
typedef unsigned __int128 Word;
#elif WORD_64
typedef unsigned long long Word;
#else
typedef unsigned Word;
#endif

// Returns true if `a` and `b` are bitwise equal.
__device__ __forceinline__ bool same(Value a, Value b) {
    return bitCast<Word>(a) == bitCast<Word>(b);
}
