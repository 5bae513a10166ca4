#include "codegen/listing.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/compiler.h"
#include "codegen/export.h"
#include "codegen/source_builder.h"
#include "util/memory.h"

static void writeHeaderComment(FILE *out, const KernelVariant *variant) {
    ShortString description = Point_format(&variant->point);
    for (char *cursor = description.text; (cursor = strchr(cursor, '\\'));)
        *cursor = '/'; // a trailing backslash would continue the comment onto the next line
    fprintf(out, "// %s, for sm_%u\n", String_sanitize(description.text), variant->arch);
    const char *note = Variant_getNote(variant);
    if (note)
        fprintf(out, "// Note: %s.\n", note);
}

static const char *findAnnotation(const char *line) {
    static const char *const annotationRules[][2] = {
        {" red(", "the atomic"},           {" atom(", "the atomic"},
        {" redMin(", "the atomic"},        {" atomAdd(", "the atomic"},
        {" redAdd(", "the atomic"},        {"compareAndSwap(", "the atomic"},
        {"tryLock(", "the atomic"},        {"combineShared(", "in shared memory"},
        {"table[index] = ", "not atomic"}, {"table[index] -= ", "not atomic"}};
    for (size_t i = 0; i < ARRAY_SIZE(annotationRules) && !strstr(line, "//"); i++)
        if (strstr(line, annotationRules[i][0]))
            return annotationRules[i][1];
    return NULL;
}

static void writeKernelFile(FILE *out, const KernelVariant *variant) {
    char *sourceCopy = Memory_duplicateString(variant->kernel.source);
    fputc('\n', out);
    for (char *cursor = sourceCopy, *line; cursor && *cursor;) {
        line = strsep(&cursor, "\n");
        line[strcspn(line, "\r")] = '\0';
        const char *annotation = findAnnotation(String_sanitizeMultiline(line));
        fprintf(out, "%s%s%s\n", line, annotation ? "  " LISTING_ANNOTATION_PREFIX : "",
                annotation ? annotation : "");
    }
    free(sourceCopy);
}

static bool writeProgram(FILE *out, const KernelVariant *variant, Error *error) {
    if (Export_isSupported(&variant->point))
        return Export_writeCuda(out, variant, error);
    fprintf(out, "// The timed kernel: nvcc -arch=sm_%u -cubin FILE.cu\n\n", variant->arch);
    char *source = SourceBuilder_buildBenchmarkListing(variant, error);
    if (source)
        fputs(Export_sanitizeSource(source), out);
    const bool ok = source != NULL;
    free(source);
    return ok;
}

typedef struct {
    const char *pattern; // extended regex for a SASS or PTX line; the first match applies
    const char *annotation;
} AnnotationRule;

enum { RULE_TIMER, RULE_COMPILER_CAS_LOOP, RULE_CAS, RULE_POPC, RULE_RED, RULE_ATOM, RULE_VOTE };

static const AnnotationRule RULES[] = {
    [RULE_TIMER] = {"GLOBALTIMER|%globaltimer", "reads the timer"},
    [RULE_COMPILER_CAS_LOOP] = {" ATOMS?\\.[A-Z.]*CAST\\.SPIN", "compiler-generated CAS loop"},
    [RULE_CAS] = {" ATOM[GS]?\\.[A-Z.]*CAS|atom\\.[a-z_:.]*cas", "compare-and-swap, in a loop"},
    [RULE_POPC] = {" ATOMS\\.POPC", "an atomic that counts the lanes at each address"},
    [RULE_RED] =
        {" REDG?\\.| ATOM[GS]?[. ][A-Za-z0-9_. ]*(P[T0-6], )?RZ, (desc|\\[)|(^|[[:space:]])red\\.",
         "the atomic, with no return value"},
    [RULE_ATOM] = {" ATOM[GS]?[. ]|(^|[[:space:]])atom\\.", "the atomic, with a return value"},
    [RULE_VOTE] = {" (REDUX|UFLO|UPOPC|MATCH)[. ]|(redux|match)\\.", "aggregation across the warp"},
    {" MEMBAR\\.|fence\\.|membar\\.", "a fence"},
    {" CCTL\\.IVALL", "invalidates the L1 cache, for acquire ordering"},
    {" (LDG|LD)\\.|ld\\.(volatile\\.)?global", "a load"},
    {" (STG|ST)\\.|st\\.(release\\.[a-z]*\\.)?global", "a store"},
    {" CALL\\.|call\\.uni", "a call"},
};

enum { RULE_COUNT = ARRAY_SIZE(RULES), NO_RULE = RULE_COUNT };

typedef struct {
    char *text;
    size_t ruleIndex;
    // Source line number in the kernel file; 0 if unknown or in the harness.
    long kernelLine;
} AnnotatedLine;

// nvdisasm precedes instructions with one comment per level of inlining, innermost first:
// `//## File "kernel", line 10 inlined at "harness", line 55`. Returns the line number that
// `comment` gives for the file "kernel", or 0 if it names another file.
static long parseKernelLine(const char *comment) {
    static const char marker[] = "kernel\", line ";
    const char *match = strstr(comment, marker);
    return match ? strtol(match + strlen(marker), NULL, 10) : 0;
}

// Splits `code` in place, and finds each line's rule. Drops blank lines, comment lines and
// nvdisasm's wide indentation.
static AnnotatedLine *classifyLines(char *code, size_t *lineCount) {
    regex_t regexes[RULE_COUNT];
    for (size_t i = 0; i < RULE_COUNT; i++)
        regcomp(&regexes[i], RULES[i].pattern, REG_EXTENDED | REG_NOSUB);
    size_t capacity = 0;
    AnnotatedLine *lines = Memory_growArray(NULL, &capacity, 1, sizeof *lines);
    *lineCount = 0;
    long kernelLine = 0;
    bool isInLocation = false; // the previous line was a source location comment
    for (char *text; (text = strsep(&code, "\n"));) {
        const char *content = text + strspn(text, " \t");
        const bool isLocation = strncmp(content, "//##", 4) == 0;
        if (isLocation && (!isInLocation || !kernelLine))
            kernelLine = parseKernelLine(content);
        isInLocation = isLocation;
        if (!*content || strncmp(content, "//", 2) == 0)
            continue;
        char *address = strstr(text, "*/");
        if (address && strspn(address + 2, " ") >= 12) {
            memmove(address + 2, address + 12, strlen(address + 12) + 1);
            text += strspn(text, " ");
        }
        size_t ruleIndex = 0;
        while (ruleIndex < RULE_COUNT && regexec(&regexes[ruleIndex], text, 0, NULL, 0) != 0)
            ruleIndex++;
        lines = Memory_growArray(lines, &capacity, *lineCount + 1, sizeof *lines);
        lines[(*lineCount)++] = (AnnotatedLine){text, ruleIndex, kernelLine};
    }
    for (size_t i = 0; i < RULE_COUNT; i++)
        regfree(&regexes[i]);
    return lines;
}

// runBenchmark reads %globaltimer three times: on entry, and before and after the timed region.
static bool findTimedRegion(const AnnotatedLine *lines, size_t lineCount, size_t *firstLine,
                            size_t *lastLine) {
    size_t timerReadCount = 0;
    bool isInBenchmark = false;
    for (size_t i = 0; i < lineCount && timerReadCount < 3; i++) {
        isInBenchmark |= strstr(lines[i].text, ".text.runBenchmark:") ||
                         strstr(lines[i].text, ".entry runBenchmark");
        if (isInBenchmark && lines[i].ruleIndex == RULE_TIMER && ++timerReadCount >= 2)
            *(timerReadCount == 2 ? firstLine : lastLine) = i;
    }
    return timerReadCount == 3;
}

static void writeSummary(FILE *out, const KernelVariant *variant, const AnnotatedLine *lines,
                         size_t firstLine, size_t lastLine) {
    size_t matchCounts[RULE_COUNT + 1] = {0};
    for (size_t i = firstLine; i <= lastLine; i++)
        matchCounts[lines[i].ruleIndex]++;
    fputs("// In the timed region (the unrolled loop and its remainder loop):\n", out);
    for (size_t ruleIndex = RULE_TIMER + 1; ruleIndex < RULE_COUNT; ruleIndex++)
        if (matchCounts[ruleIndex])
            fprintf(out, "// %3zu x %s\n", matchCounts[ruleIndex], RULES[ruleIndex].annotation);
    if (matchCounts[RULE_COMPILER_CAS_LOOP] && variant->point.space == SPACE_CLUSTER &&
        variant->ptx.implementation == ATOMIC_IMPL_NATIVE)
        fputs("// That loop handles local shared memory and never runs: updates go to the peer "
              "block.\n",
              out);
    if (matchCounts[RULE_VOTE] && !Variant_hasAnyTrait(variant, TRAIT_COMBINES))
        fputs("// The address is warp-uniform, so the compiler issues one atomic per warp.\n", out);
}

// Returns the text after the address of a SASS instruction, or NULL for a label or a directive.
static const char *findInstruction(const char *line) {
    const char *addressEnd = strstr(line, "*/");
    return addressEnd ? addressEnd + 2 + strspn(addressEnd + 2, " ") : NULL;
}

static ShortString getOpcode(const char *instruction) {
    if (*instruction == '@') // a predicate
        instruction += strcspn(instruction, " ");
    instruction += strspn(instruction, " ");
    return String_format("%.*s", (int)strcspn(instruction, " ;"), instruction);
}

// The loop is unrolled, so only the first instruction of each opcode is written.
static void writeInstructionsOfLine(FILE *out, const char *sourceLine, long lineNumber,
                                    const AnnotatedLine *lines, size_t lineCount) {
    char writtenOpcodes[4096] = "";
    for (size_t i = 0; i < lineCount; i++) {
        const char *instruction = findInstruction(lines[i].text);
        if (lines[i].kernelLine != lineNumber || !instruction)
            continue;
        const ShortString opcode = String_format(" %s ", getOpcode(instruction).text);
        if (strstr(writtenOpcodes, opcode.text))
            continue;
        if (!*writtenOpcodes)
            fprintf(out, "%3ld %s", lineNumber, sourceLine + strspn(sourceLine, " \t"));
        String_appendFormat(writtenOpcodes, sizeof writtenOpcodes, "%s", opcode.text);
        const bool hasRule = lines[i].ruleIndex != NO_RULE;
        fprintf(out, LISTING_COLUMN_SEPARATOR "%.*s%s%s\n", (int)strcspn(instruction, ";"),
                instruction, hasRule ? " " LISTING_ANNOTATION_PREFIX : "",
                hasRule ? RULES[lines[i].ruleIndex].annotation : "");
    }
}

static void writeInstructionsBySourceLine(FILE *out, const KernelVariant *variant,
                                          const AnnotatedLine *lines, size_t lineCount) {
    fputs("// The loop is unrolled, so each opcode is listed once per line.\n", out);
    char *sourceCopy = Memory_duplicateString(variant->kernel.source);
    long lineNumber = 1;
    for (char *cursor = sourceCopy, *line; (line = strsep(&cursor, "\n")); lineNumber++) {
        line[strcspn(line, "\r")] = '\0';
        writeInstructionsOfLine(out, String_sanitizeMultiline(line), lineNumber, lines, lineCount);
    }
    free(sourceCopy);
}

// Writes a summary and the annotated PTX or SASS. An excerpt has only the timed region.
static void writeAnnotatedCode(FILE *out, const KernelVariant *variant, const char *code,
                               ListingLanguage language, ListingExtent extent) {
    char *codeCopy = String_sanitizeMultiline(Memory_duplicateString(code));
    size_t lineCount, firstLine = 0, lastLine = 0;
    AnnotatedLine *lines = classifyLines(codeCopy, &lineCount);
    // A debug build does its work in called functions, so the whole listing is annotated.
    const bool hasTimedRegion = variant->point.build == BUILD_RELEASE &&
                                findTimedRegion(lines, lineCount, &firstLine, &lastLine);
    if (extent == LISTING_BY_LINE) {
        writeInstructionsBySourceLine(out, variant, lines + (hasTimedRegion ? firstLine : 0),
                                      hasTimedRegion ? lastLine - firstLine : lineCount);
    } else {
        if (hasTimedRegion && language == LISTING_SASS)
            writeSummary(out, variant, lines, firstLine, lastLine);
        fputc('\n', out);
        for (size_t i = 0; i < lineCount; i++) {
            const bool isTimed = !hasTimedRegion || (i >= firstLine && i <= lastLine);
            if (isTimed && lines[i].ruleIndex != NO_RULE)
                fprintf(out, "%s  " LISTING_ANNOTATION_PREFIX "%s\n", lines[i].text,
                        RULES[lines[i].ruleIndex].annotation);
            else if (isTimed || extent == LISTING_FULL)
                fprintf(out, "%s\n", lines[i].text);
        }
    }
    free(lines);
    free(codeCopy);
}

static bool writeCompiledCode(FILE *out, const KernelVariant *variant, ListingLanguage language,
                              ListingExtent extent, Error *error) {
    if (!Compiler_open(variant->arch, 0, error) || !Compiler_checkVariantSupport(variant, error))
        return false;
    char *source = variant->isCall ? Export_buildSource(variant, CALL_SOURCE_MEASURED, error)
                                   : SourceBuilder_buildBenchmark(variant),
         *sass = NULL;
    if (!source)
        return false;
    // The passes of a call declare launch bounds, which override this register limit.
    const CompileTarget target = {variant->arch,
                                  DeviceLimits_getForArch(variant->arch).maxWarpsPerSm,
                                  variant->point.build == BUILD_DEBUG, extent == LISTING_BY_LINE};
    CompileOutput output;
    bool ok = Compiler_compile(&output, source, target);
    if (!ok)
        Error_set(error, ERROR_FAILED, "%s does not compile:\n%s", variant->kernel.name,
                  output.log);
    else if (language == LISTING_SASS)
        ok = (sass = Compiler_disassembleCubin(&output, error)) != NULL;
    if (ok) {
        if (extent != LISTING_BY_LINE)
            fprintf(out, "// Compiled by %s.\n", Compiler_formatVersion().text);
        writeAnnotatedCode(out, variant, sass ? sass : output.ptx, language, extent);
    }
    CompileOutput_free(&output);
    free(sass);
    free(source);
    return ok;
}

bool Listing_write(FILE *out, const Point *point, uint32_t arch, ListingLanguage language,
                   ListingExtent extent, Error *error) {
    KernelVariant variant;
    if (arch < MIN_ARCH)
        return FAIL(error, ERROR_USAGE, "sm_%u is too old: the minimum is sm_%d", arch, MIN_ARCH);
    if (!Variant_init(&variant, point, arch, error))
        return false;
    if (language == LISTING_TORCH) {
        const bool isWritten = Export_writeTorch(out, &variant, error);
        Variant_free(&variant);
        return isWritten;
    }
    if (extent != LISTING_BY_LINE)
        writeHeaderComment(out, &variant);
    else if (Variant_getNote(&variant))
        fprintf(out, "// Note: %s.\n", Variant_getNote(&variant));
    bool ok = true;
    if (language != LISTING_CUDA)
        ok = writeCompiledCode(out, &variant, language, extent, error);
    else if (extent == LISTING_FULL)
        ok = writeProgram(out, &variant, error);
    else
        writeKernelFile(out, &variant);
    if (!ok && extent == LISTING_BY_LINE) {
        fprintf(out, "// %s\n", String_sanitizeMultiline(error->message));
        writeKernelFile(out, &variant);
        ok = true;
    }
    Variant_free(&variant);
    return ok;
}
