// vector: one wide or packed atomic per 16 bytes of a row.
//
// The atomic is f32x4, f32x2, f16x2 or bf16x2, or a vector of those pairs,
// whichever is the widest that the row width, the alignment and the GPU allow.
// This is effective when the rows are uncontended, or with --copies.
#define KERNEL_PASSES
#define KERNEL_COPIES

DEVICE_INLINE void addFragments(const Call &call) {
    const Destination destination(call);
    forEachFragment<256>(call, [&](unsigned row, unsigned part, Fragment fragment) {
        destination.addFragment(row, part, fragment);
    });
}

#define PASSES(PASS) PASS(addFragments, 256, 4, 0, 0)
