// One atomic on each line, and after "is" its description in the format of list_trace.c.
// "on 90" marks the forms that need that architecture.
typedef unsigned long long u64;
#define AT(type) ((type *)table + indices[threadIdx.x + 32 * __LINE__])
#define SHARED(type) ((type *)shared + indices[threadIdx.x + 32 * __LINE__])
#define SHARED_ADDRESS ((unsigned)__cvta_generic_to_shared(shared))
#define RED(form, values, type, value)                                                             \
    asm volatile("red.global." form " [%0], " values ";" ::"l"(AT(type)), "r"(value))
#define BULK(form)                                                                                 \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." form                        \
                 " [%0], [%1], 64;" ::"l"(table),                                                  \
                 "r"(SHARED_ADDRESS))
#define CAS_LOOP(expression)                                                                       \
    {                                                                                              \
        int *address = AT(int), old = *address, expected;                                          \
        do {                                                                                       \
            expected = old;                                                                        \
            old = atomicCAS(address, expected, expression);                                        \
        } while (old != expected);                                                                 \
    }
#define AS_FLOAT(expression) __float_as_int(expression(__int_as_float(expected), real))

// clang-format off
extern "C" __global__ void forms(void *table, const int *indices, int *output, int value, float real) {
    __shared__ __align__(16) char shared[4096];
    atomicAdd(AT(int), value);                     // is add u32 4B device
    output[0] = atomicAdd(AT(int), value);         // is add u32 4B device used
    atomicMin(AT(int), value);                     // is min s32 4B device
    atomicMax(AT(long long), (long long)value);    // is max s64 8B device
    atomicAdd(AT(u64), (u64)value);                // is add u64 8B device
    atomicAdd(AT(float), real);                    // is add f32 4B device
    output[1] = atomicAdd(AT(float), real);        // is add f32 4B device used
    output[2] = atomicAdd(AT(double), real);       // is add f64 8B device used
    atomicInc(AT(unsigned), value);                // is inc u32 4B device
    atomicExch(AT(int), value);                    // is exch b32 4B device
    atomicOr_system(AT(int), value);               // is or b32 4B system
    atomicXor_block(AT(int), value);               // is xor b32 4B block
    output[3] = atomicCAS(AT(u64), 0, value);      // is cas b64 8B device used
    RED("add.noftz.f16x2", "%1", int, value);      // is add f16x2 4B device
    CAS_LOOP(expected * value)                     // is cas b32 4B device loop
    CAS_LOOP(AS_FLOAT(fmaxf))                      // is max f32 4B device loop
    CAS_LOOP(AS_FLOAT(__fadd_rn))                  // is add f32 4B device loop
    for (int *slot = AT(int); atomicCAS(slot, 0, value);) slot++; // is cas b32 4B device used
    while (atomicCAS(AT(int), 0, 1)) {}            // is cas b32 4B device.* loop
    atomicAdd(SHARED(int), 1);                     // is add u32 4B block
    output[4] = atomicMax(SHARED(int), value);     // is max s32 4B block used
    output[5] = atomicCAS(SHARED(int), 0, value);  // is cas b32 4B block used
    atomicAdd(SHARED(float), real);                // is add f32 4B block loop
    output[6] = atomicAdd(SHARED(float), real);    // is add f32 4B block used loop
    atomicAdd(SHARED(double), real);               // is add f64 8B block loop
    atomicAdd(SHARED(u64), (u64)value);            // is add u64 8B block loop
#if __CUDA_ARCH__ >= 900
    atomicAdd(AT(float4), make_float4(real, 1, 2, 3));           // on 90 is add f32x4 16B device
    RED("max.noftz.v2.bf16x2", "{%1, %1}", u64, value);          // on 90 is max bf16x4 8B device
    BULK("add.f32");                                             // on 90 is add f32 16B device
    BULK("min.s32");                                             // on 90 is min s32 16B device
#endif
}
// clang-format on

extern "C" __global__ void unreported(unsigned long long surface, int value) {
    asm volatile("sured.b.add.1d.u32.trap [%0, {%1}], %1;" ::"l"(surface), "r"(value));
}
