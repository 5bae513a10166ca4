// Adds arrays of up to 16 bytes to global memory, with the widest atomics that the GPU has. sm_90
// has vector forms for floating-point types. `address` must be aligned to the array's size.

template <typename Number, unsigned LENGTH>
DEVICE_INLINE void addAtomically(Number *address, Array<Number, LENGTH> addends) {
#pragma unroll
    for (unsigned i = 0; i < LENGTH; i++)
        atomicAdd(address + i, addends[i]);
}

template <unsigned LENGTH>
DEVICE_INLINE void addAtomically(float *address, Array<float, LENGTH> addends) {
    if constexpr (ARCH >= 90 && LENGTH == 4)
        asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(address),
                     "f"(addends[0]), "f"(addends[1]), "f"(addends[2]), "f"(addends[3]));
    else if constexpr (ARCH >= 90 && LENGTH == 2)
        asm volatile("red.global.add.v2.f32 [%0], {%1, %2};" ::"l"(address), "f"(addends[0]),
                     "f"(addends[1]));
    else
        addAtomically<float, LENGTH>(address, addends);
}
#if IS_16_BITS

#if IS_F16
#define PAIR_TYPE "f16x2"
constexpr bool HAS_PAIR_ATOMIC = true;
#else
#define PAIR_TYPE "bf16x2"
constexpr bool HAS_PAIR_ATOMIC = ARCH >= 90;
#endif

// Adds to one 16-bit element with a CAS loop, which leaves the adjacent element unchanged.
DEVICE_INLINE void addWithCasLoop(Value *address, Value addend) {
    unsigned short observed = *(volatile unsigned short *)address, expected;
    do {
        expected = observed;
        observed = atomicCAS((unsigned short *)address, expected,
                             (unsigned short)combine((Value)expected, addend));
    } while (observed != expected);
}

template <unsigned LENGTH>
DEVICE_INLINE void addAtomically(Value *address, Array<Value, LENGTH> addends) {
    const auto pairs = bitCast<Array<unsigned, (LENGTH + 1) / 2>>(addends);
    if constexpr (!HAS_PAIR_ATOMIC || LENGTH == 1) {
#pragma unroll
        for (unsigned i = 0; i < LENGTH; i++)
            addWithCasLoop(address + i, addends[i]);
    } else if constexpr (ARCH >= 90 && LENGTH == 8) {
        asm volatile("red.global.add.noftz.v4." PAIR_TYPE " [%0], {%1, %2, %3, %4};" ::"l"(address),
                     "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]));
    } else if constexpr (ARCH >= 90 && LENGTH == 4) {
        asm volatile("red.global.add.noftz.v2." PAIR_TYPE " [%0], {%1, %2};" ::"l"(address),
                     "r"(pairs[0]), "r"(pairs[1]));
    } else {
#pragma unroll
        for (unsigned i = 0; i < LENGTH / 2; i++)
            asm volatile("red.global.add.noftz." PAIR_TYPE " [%0], %1;" ::"l"(address + 2 * i),
                         "r"(pairs[i]));
    }
}
#endif

// Adds `addend` to the output element at `address`.
DEVICE_INLINE void addElement(const Call &call, Value *address, Value addend) {
#if IS_16_BITS
    // A single 16-bit add is a CAS loop. If the other half of its word is also in the output, a
    // packed add of -0 to that half is native.
    Value *pair = (Value *)((size_t)address & ~3ULL), *out = call.getOutput();
    const Value negativeZero = (Value)0x8000;
    if (HAS_PAIR_ATOMIC && pair >= out && pair + 2 <= out + (size_t)call.rowCount * PITCH)
        return addAtomically(pair, Array<Value, 2>{pair == address ? addend : negativeZero,
                                                   pair == address ? negativeZero : addend});
#endif
    addAtomically(address, Array<Value, 1>{addend});
}
