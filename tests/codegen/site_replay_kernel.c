// Checks in the SASS of the site replay that each update is the traced instruction.
#include <stdlib.h>

#include "codegen/compiler.h"
#include "codegen/source_builder.h"
#include "tests/unit.h"
#include "util/memory.h"

enum { ARCH = 90 };

static char *disassembleReplay(const Point *point) {
    KernelVariant variant;
    Error error;
    assert_true(Variant_init(&variant, point, ARCH, &error));
    variant.replaysSite = true;
    char *source = SourceBuilder_buildBenchmark(&variant);
    CompileOutput output;
    if (!Compiler_compile(
            &output, source,
            (CompileTarget){ARCH, .maxWarpsPerSm = DeviceLimits_getForArch(ARCH).maxWarpsPerSm}))
        fail_msg("%s", output.log);
    char *sass = Compiler_disassembleCubin(&output, &error);
    CompileOutput_free(&output);
    free(source);
    Variant_free(&variant);
    return sass;
}

TEST(updatesAreTheTracedInstruction) {
    static const struct {
        KernelId kernel;
        ElementType type;
        MemorySpace space;
        const char *opcode;
    } cases[] = {{KERNEL_RED, TYPE_U32, SPACE_GLOBAL, "REDG.E.ADD.STRONG.GPU"},
                 {KERNEL_ATOM, TYPE_U32, SPACE_GLOBAL, "ATOMG.E.ADD.STRONG.GPU"},
                 {KERNEL_RED, TYPE_F32X4, SPACE_GLOBAL, "REDG.E.ADD.F32x4"},
                 {KERNEL_CAS, TYPE_F16, SPACE_GLOBAL, "ATOMG.E.CAS"},
                 {KERNEL_RED, TYPE_U32, SPACE_SHARED, "ATOMS.ADD"},
                 {KERNEL_NAIVE, TYPE_U32, SPACE_SHARED, "ATOMS.POPC.INC"},
                 {KERNEL_RED, TYPE_F32, SPACE_SHARED, "ATOMS.CAST.SPIN"}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Point point = Point_createDefault();
        point.kernel = cases[i].kernel;
        point.type = cases[i].type;
        point.space = cases[i].space;
        char *sass = disassembleReplay(&point);
        if (!sass) {
            skip(); // nvdisasm is not installed
            return;
        }
        assert_contains(sass, cases[i].opcode);
        assert_null(strstr(sass, "REDUX")); // the compiler has not aggregated the warp's updates
        assert_null(strstr(sass, "STL"));   // nor spilled registers
        free(sass);
    }
}

int main(void) {
    Error error;
    if (!Compiler_open(ARCH, 0, &error)) {
        print_message("SKIPPED: %s\n", error.message);
        return 77;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(updatesAreTheTracedInstruction)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
