#include "plugin/target/core_file.h"

#include <elf.h>
#include <signal.h>
#include <sys/procfs.h>

enum {
    NOTE_ALIGNMENT = 4,
    MAPPED_FILE_SIZE = 3 * sizeof(uint64_t), // start, end and page offset
};

struct notes {
    struct bytes mapped_files;
    uint64_t entry_point;
};

static bool read_into(struct reader *reader, void *value, size_t size)
{
    struct bytes bytes = reader_bytes(reader, size);
    if (bytes.data)
        memcpy(value, bytes.data, size);
    return bytes.data;
}

static struct bytes read_padded(struct reader *reader, size_t size)
{
    struct bytes bytes = reader_bytes(reader, size);
    reader_bytes(reader, -size % NOTE_ALIGNMENT);
    return bytes;
}

// A debugger's own stops end nothing.
static void note_thread(struct reader note, struct core_file *core)
{
    struct elf_prstatus status;
    if (core->signal || !read_into(&note, &status, sizeof(status)) || status.pr_cursig <= 0 ||
        status.pr_cursig == SIGSTOP)
        return;
    core->signal = (uint32_t)status.pr_cursig;
    core->signal_thread = (uint32_t)status.pr_pid;
}

static void read_notes(struct reader reader, struct notes *notes, struct core_file *core)
{
    for (Elf64_Nhdr header; read_into(&reader, &header, sizeof(header));) {
        read_padded(&reader, header.n_namesz);
        struct reader note = reader_at(read_padded(&reader, header.n_descsz), 0);
        struct elf_prpsinfo process;
        if (header.n_type == NT_PRSTATUS)
            note_thread(note, core);
        else if (header.n_type == NT_PRPSINFO && read_into(&note, &process, sizeof(process)))
            core->process = (uint32_t)process.pr_pid;
        else if (header.n_type == NT_FILE)
            notes->mapped_files = note.bytes;
        for (Elf64_auxv_t pair; header.n_type == NT_AUXV && read_into(&note, &pair, sizeof(pair));)
            notes->entry_point = pair.a_type == AT_ENTRY ? pair.a_un.a_val : notes->entry_point;
    }
}

// The note holds a count, the size of a page, the ranges, and then their paths.
static void read_mapped_files(const struct notes *notes, struct core_file *core)
{
    struct reader paths = reader_at(notes->mapped_files, 0);
    uint64_t count = reader_u64(&paths);
    reader_u64(&paths);
    if (count > reader_remaining(&paths) / MAPPED_FILE_SIZE)
        return;
    struct reader ranges = reader_at(reader_bytes(&paths, count * MAPPED_FILE_SIZE), 0);
    for (; count > 0 && !paths.failed; count--) {
        uint64_t start = reader_u64(&ranges);
        uint64_t end = reader_u64(&ranges);
        reader_u64(&ranges);
        const char *path = reader_string(&paths);
        if (notes->entry_point >= start && notes->entry_point < end && *path)
            core->executable = path;
        core->maps_library |= strstr(path, "/libjitlens.so") != NULL;
    }
}

// A process with more mappings than the field can count has their number in section 0.
static uint32_t count_segments(struct bytes file, const Elf64_Ehdr *header)
{
    Elf64_Shdr first = {.sh_info = header->e_phnum};
    struct reader sections = reader_at(file, header->e_shoff);
    if (header->e_phnum == PN_XNUM)
        read_into(&sections, &first, sizeof(first));
    return first.sh_info;
}

struct error *core_file_parse(struct bytes file, struct core_file *core)
{
    *core = (struct core_file){0};
    struct reader reader = reader_at(file, 0);
    Elf64_Ehdr header;
    if (!read_into(&reader, &header, sizeof(header)) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return error_create("is not a core file (if it is compressed, unpack it first)");
    if (header.e_type != ET_CORE)
        return error_create("is a program or a library, not a core file");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
        return error_create("is a core of another architecture than x86-64");

    struct notes notes = {0};
    bool has_notes = false;
    reader = reader_at(file, header.e_phoff);
    for (uint32_t count = count_segments(file, &header); count > 0; count--) {
        Elf64_Phdr segment;
        if (!read_into(&reader, &segment, sizeof(segment)))
            return error_create("is truncated within its headers");
        if (segment.p_filesz && segment.p_offset + segment.p_filesz > core->full_size)
            core->full_size = segment.p_offset + segment.p_filesz;
        if (segment.p_type != PT_NOTE || has_notes)
            continue;
        struct reader at_notes = reader_at(file, segment.p_offset);
        read_notes(reader_at(reader_bytes(&at_notes, segment.p_filesz), 0), &notes, core);
        has_notes = !at_notes.failed;
    }
    if (!has_notes)
        return error_create("is truncated before the notes that describe its threads");
    read_mapped_files(&notes, core);
    return NULL;
}
