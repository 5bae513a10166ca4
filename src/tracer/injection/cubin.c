#include "tracer/injection/cubin.h"

#include <elf.h>
#include <string.h>

#include "util/memory.h"

// From sm_70 on, the low 9 bits of an instruction select the operation, and the next 3 the form of
// its operands. tests/tracer/decoder.sh checks these values against nvdisasm.
unsigned Cubin_classifyInstruction(const char *instruction) {
    uint16_t lowBits;
    memcpy(&lowBits, instruction, sizeof lowBits);
    switch (lowBits & 0x1ff) {
    case 0x18b: // ATOM.CAS
    case 0x18d: // ATOMS.CAS
    case 0x1a9: // ATOMG.CAS
        return OPCODE_ATOMIC | OPCODE_CAS;
    case 0x18a: // ATOM
    case 0x18c: // ATOMS
    case 0x18e: // RED, REDG
    case 0x19f: // SURED
    case 0x1a0: // SURED
    case 0x1a2: // ATOM, floating-point
    case 0x1a3: // ATOMG, floating-point
    case 0x1a6: // REDG, floating-point
    case 0x1a8: // ATOMG
    case 0x1b6: // UTMAREDG
        return OPCODE_ATOMIC;
    case 0x1bb: // UBLKRED
    case 0x1be: // REDAS
        return OPCODE_ATOMIC | OPCODE_ASYNC;
    case 0x143: // CALL.ABS
        return OPCODE_CALL;
    default: return OPCODE_OTHER;
    }
}

typedef struct {
    const char *image;
    size_t size;
    Elf64_Ehdr header;
} ElfFile;

static bool containsRange(const ElfFile *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset;
}

// Returns a section of type SHT_NULL and size 0 if `index` is invalid or has no data in the file.
static Elf64_Shdr getSection(const ElfFile *file, uint64_t index) {
    Elf64_Shdr section = {0};
    const uint64_t offset = file->header.e_shoff + index * sizeof section;
    if (containsRange(file, offset, sizeof section))
        memcpy(&section, file->image + offset, sizeof section);
    return containsRange(file, section.sh_offset, section.sh_size) || index == 0 ? section
                                                                                 : (Elf64_Shdr){0};
}

static const char *getString(const ElfFile *file, Elf64_Shdr table, uint32_t offset) {
    const char *text = offset < table.sh_size ? file->image + table.sh_offset + offset : NULL;
    return text && memchr(text, '\0', table.sh_size - offset) ? text : "";
}

static bool isKernelSymbol(const ElfFile *file, Elf64_Shdr symbolTable, uint32_t symbolIndex) {
    enum { STO_CUDA_ENTRY = 0x10 };
    Elf64_Sym symbol = {0};
    if (symbolIndex < symbolTable.sh_size / sizeof symbol)
        memcpy(&symbol, file->image + symbolTable.sh_offset + symbolIndex * sizeof symbol,
               sizeof symbol);
    return symbol.st_other & STO_CUDA_ENTRY;
}

// Each function has a section .text.NAME, whose sh_info holds its symbol index.
static CubinFunction scanFunction(const ElfFile *file, Elf64_Shdr section, const char *name) {
    CubinFunction function = {name, file->image + section.sh_offset, (uint32_t)section.sh_size,
                              .symbolIndex = section.sh_info & 0xffffff};
    function.codeSize -= function.codeSize % CUBIN_INSTRUCTION_BYTES;
    function.isKernel =
        isKernelSymbol(file, getSection(file, section.sh_link), function.symbolIndex);
    for (uint32_t offset = 0; offset < function.codeSize; offset += CUBIN_INSTRUCTION_BYTES)
        function.opcodeClasses |= Cubin_classifyInstruction(function.code + offset);
    return function;
}

bool Cubin_parse(Cubin *cubin, const char *image, size_t imageSize) {
    static const char codePrefix[] = ".text.";
    ElfFile file = {.image = image, .size = imageSize};
    *cubin = (Cubin){0};
    if (imageSize < sizeof file.header || memcmp(image, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&file.header, image, sizeof file.header);
    // Version 8 of the ABI moved the architecture to the second byte.
    cubin->arch = file.header.e_flags >> (file.header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
    // Section 0 holds the values that do not fit in the header.
    const Elf64_Shdr firstSection = getSection(&file, 0);
    const uint64_t sectionCount = file.header.e_shnum ? file.header.e_shnum : firstSection.sh_size;
    const uint32_t namesIndex =
        file.header.e_shstrndx == SHN_XINDEX ? firstSection.sh_link : file.header.e_shstrndx;
    if (!namesIndex || sectionCount > imageSize ||
        !containsRange(&file, file.header.e_shoff, sectionCount * sizeof firstSection))
        return false;
    const Elf64_Shdr names = getSection(&file, namesIndex);
    size_t capacity = 0;
    for (uint64_t i = 1; i < sectionCount; i++) {
        const Elf64_Shdr section = getSection(&file, i);
        const char *name = getString(&file, names, section.sh_name);
        cubin->hasLineInfo |= strcmp(name, ".debug_line") == 0 && section.sh_size;
        if (strncmp(name, codePrefix, strlen(codePrefix)) != 0)
            continue;
        const CubinFunction function = scanFunction(&file, section, name + strlen(codePrefix));
        if (!function.opcodeClasses)
            continue;
        cubin->functions = Memory_growArray(cubin->functions, &capacity, cubin->functionCount + 1,
                                            sizeof function);
        cubin->functions[cubin->functionCount++] = function;
    }
    return true;
}
