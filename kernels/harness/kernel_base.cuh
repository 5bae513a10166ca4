// The base class of every kernel. A kernel file derives `Kernel` from it, defines update(), and may
// redefine begin() and end().

enum : unsigned { NO_INDEX = ~0U };

struct Basics {
    Value *table;
    unsigned firstTarget; // index of the first contended element that this block can update
    unsigned targetCount; // length of that contended range, in elements
#if KERNEL_LOCKS
    unsigned *locks; // one lock per element, initially 0 (unlocked)
#endif
#if KERNEL_ROOM
    Value *room;    // array of `slots` values in shared memory, uninitialized
    unsigned slots; // length of `room`; with KERNEL_PACKED, the number of 16-bit counters
#endif
#if KERNEL_KEYED
    unsigned *keys; // array of `slots` hash table keys in shared memory, uninitialized

    // Returns the slot for `index`. Fibonacci hashing distributes consecutive indices evenly.
    __device__ unsigned slotFor(unsigned index) const {
        return __umulhi(index * 0x9e3779b9U, slots);
    }
#endif
#if KERNEL_COPIES
    Value *copies; // `copyCount` copies of the targets in global memory
    unsigned copyCount;
    unsigned copyPitch; // elements between the starts of consecutive copies
#endif

    // Every thread of a block calls begin() before its first update and end() after its last.
    __device__ void begin() {}
    __device__ void end() {}

#if TIMED
    Deadline deadline;
    float sumResetThreshold; // updatedWord() resets a 16-bit sum that reaches this value

    // A retry loop must call this after each failed attempt, and abort the update if it returns
    // false (the deadline has expired).
    __device__ bool retry() {
        return deadline.allowsRetry();
    }
#else
    __device__ bool retry() {
        return true;
    }
#endif

    // Returns `word` with `value` combined into the element at `address`: the new word for a CAS.
    __device__ Word updatedWord(const Value *address, Word word, Value value) const {
        Value newValue = combine(valueInWord(address, word), value);
#if RESETS_SATURATED_SUM
        // A 16-bit floating-point sum saturates once the operand is lost to rounding, and then no
        // CAS can fail. Reset the sum so that steady-state throughput includes the retries. With
        // fixed work and in verification, sumResetThreshold is NaN, which disables the reset.
        if (fabsf(toComputeType(bitCast<Scalar>(newValue))) >= sumResetThreshold)
            newValue = identity();
#endif
        return insertValueInWord(address, word, newValue);
    }

#if BY_INTRINSIC
    __device__ Value atom(Value *address, Value value) {
        return INTRINSIC(address, value);
    }
#elif BY_INSTRUCTION
    __device__ Value atom(Value *address, Value value) {
        const Word operand = bitCast<Word>(value);
        Word oldValue;
        asm volatile(ATOM_PTX
                     : ASM_OUTPUT(oldValue)
                     : ASM_ADDRESS(address), ASM_INPUT(operand)
                     : "memory");
        return bitCast<Value>(oldValue);
    }
#elif HAS_CAS
    // This op and type have no usable native atomic, so a compare-and-swap loop emulates it.
    __device__ Value atom(Value *address, Value value) {
        Word observed = loadWord(address);
        while (!compareAndSwap(address, &observed, updatedWord(address, observed, value)) &&
               retry())
            continue;
        return valueInWord(address, observed);
    }
#endif

#if HAS_RED
    __device__ void red(Value *address, Value value) {
        const Word operand = bitCast<Word>(value);
        asm volatile(RED_PTX : : ASM_ADDRESS(address), ASM_INPUT(operand) : "memory");
    }
#elif HAS_CAS
    __device__ void red(Value *address, Value value) {
        atom(address, value);
    }
#endif
};
