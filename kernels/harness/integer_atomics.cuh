// Integer atomics on the bits of an element, for the selected memory space, scope and memory order.
// atomicMax and the like would not do: in a kernel with a fence, such as the benchmark, they
// compile to `atom` even if their result is unused.

#if WORD_64
typedef long long SignedWord;
#define WORD_BITS "64"
#else
typedef int SignedWord;
#define WORD_BITS "32"
#endif

#define DEFINE_INTEGER_RED(name, Type, opcode)                                                     \
    __device__ __forceinline__ void name(Type *address, Type value) {                              \
        asm volatile(INTEGER_RED_PTX(opcode)                                                       \
                     :                                                                             \
                     : ASM_ADDRESS(address), ASM_INPUT(value)                                      \
                     : "memory");                                                                  \
    }

DEFINE_INTEGER_RED(redMin, SignedWord, "min.s" WORD_BITS)
DEFINE_INTEGER_RED(redMax, SignedWord, "max.s" WORD_BITS)
DEFINE_INTEGER_RED(redMin, Word, "min.u" WORD_BITS)
DEFINE_INTEGER_RED(redMax, Word, "max.u" WORD_BITS)

__device__ __forceinline__ void redAdd(unsigned *address, unsigned value) {
    asm volatile(INTEGER_RED_PTX("add.u32") : : ASM_ADDRESS(address), "r"(value) : "memory");
}

__device__ __forceinline__ unsigned atomAdd(unsigned *address, unsigned value) {
    unsigned oldValue;
    asm volatile(INTEGER_ATOM_PTX("add.u32")
                 : "=r"(oldValue)
                 : ASM_ADDRESS(address), "r"(value)
                 : "memory");
    return oldValue;
}
