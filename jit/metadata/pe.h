// The PE container of an assembly (ECMA-335, II.25). It borrows the bytes and allocates nothing.
#pragma once

#include "jit/base/error.h"
#include "jit/base/reader.h"

// As the size of an image that a runtime has loaded, and so checked: its own headers bound it.
#define PE_SIZE_UNKNOWN ((size_t)UINT32_MAX)

enum pe_layout {
    PE_FLAT,   // as in the file
    PE_MAPPED, // each section at its relative virtual address
};

struct pe_image {
    struct bytes bytes;
    enum pe_layout layout;
    struct bytes sections;
    struct bytes debug_directory;
    struct bytes metadata;
    struct bytes native_header; // of precompiled code, if any
};

struct error *pe_open(struct pe_image *image, struct bytes bytes, enum pe_layout layout);

// From `rva` to the end of its section; empty if no section holds it.
struct bytes pe_bytes_at(const struct pe_image *image, uint32_t rva);

// Reads an address and a size, and gives what they point to; empty if that is not all there.
struct bytes pe_read_directory(const struct pe_image *image, struct reader *reader);

enum pe_debug_type {
    PE_DEBUG_CODEVIEW = 2,
    PE_DEBUG_EMBEDDED_PDB = 17,
};

struct pe_debug_entry {
    enum pe_debug_type type;
    uint32_t stamp;
    uint16_t minor_version;
    struct bytes data;
};

// False when `index` is past the last entry.
bool pe_debug_entry(const struct pe_image *image, uint32_t index, struct pe_debug_entry *entry);
