// Compiles the verification code without a GPU, because `atomscope code` does not print that code.
#include <stdlib.h>

#include "codegen/compiler.h"
#include "codegen/source_builder.h"
#include "tests/unit.h"

enum { ARCH = 90, MAX_WARPS_PER_SM = 64 };

// Frees `source`.
static CompileOutput compileSource(char *source) {
    CompileOutput output;
    if (!Compiler_compile(&output, source, (CompileTarget){ARCH, MAX_WARPS_PER_SM, false, false}))
        fail_msg("%s", output.log);
    free(source);
    return output;
}

// Frees `source`. Returns whether its PTX contains a multiplier of Verify_mix64.
static bool compileAndFindHash(char *source) {
    CompileOutput output = compileSource(source);
    const bool hasHash =
        strstr(output.ptx, String_format("%lld", (long long)0x94d049bb133111ebULL).text);
    CompileOutput_free(&output);
    return hasHash;
}

TEST(supportModulesDefineTheirKernels) {
    static const char *const kernelNames[SUPPORT_MODULE_COUNT][2] = {
        [SUPPORT_MODULE_TIMER] = {"sampleTimer", "recordGaps"},
        [SUPPORT_MODULE_EXPECTED_VALUES] = {"computeExpected"},
        [SUPPORT_MODULE_VERIFY] = {"clearTable", "verifyTable"}};
    for (SupportModuleId id = 0; id < SUPPORT_MODULE_COUNT; id++) {
        CompileOutput output = compileSource(SourceBuilder_buildSupportModule(id));
        for (size_t i = 0; i < 2 && kernelNames[id][i]; i++)
            assert_non_null(
                strstr(output.ptx, String_format(".entry %s(", kernelNames[id][i]).text));
        CompileOutput_free(&output);
    }
}

TEST(verifierContainsHash) {
    assert_true(compileAndFindHash(SourceBuilder_buildSupportModule(SUPPORT_MODULE_VERIFY)));
}

TEST(onlyHashingVariantContainsHash) {
    Point point = Point_copyWithNumber(Point_createDefault(), KNOB_KERNEL, KERNEL_ATOM);
    for (point.type = TYPE_U32; point.type <= TYPE_U128; point.type++) {
        point.space = point.type % 2 ? SPACE_SHARED : SPACE_GLOBAL;
        KernelVariant variant;
        Error error;
        assert_true(Variant_init(&variant, &point, ARCH, &error));
        if (point.type == TYPE_U32)
            assert_false(compileAndFindHash(SourceBuilder_buildBenchmark(&variant)));
        variant.hashesReturns = true;
        if (Compiler_checkVariantSupport(&variant, &error))
            assert_true(compileAndFindHash(SourceBuilder_buildBenchmark(&variant)));
        Variant_free(&variant);
    }
}

int main(void) {
    Error error;
    if (!Compiler_open(ARCH, 0, &error)) {
        print_message("SKIPPED: %s\n", error.message);
        return 77;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(supportModulesDefineTheirKernels),
                                       cmocka_unit_test(verifierContainsHash),
                                       cmocka_unit_test(onlyHashingVariantContainsHash)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
