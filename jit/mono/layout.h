// Mono's private structures, as far as the adapter reads them, and the self-check that proves them.
// The fields have Mono's names. The offsets are those of Mono 6.8 to 6.12 on x86-64.
#pragma once

#include "jit/base/error.h"
#include "jit/mono/api.h"

#define AT(offset, declaration)                                                                    \
    struct {                                                                                       \
        char before_##offset[offset];                                                              \
        declaration;                                                                               \
    }

enum {
    COMPILE_SIZE = 1392,
    METHOD_SIZE = 40, // of the MonoMethod that every kind of method begins with
    OPTIMIZE_INLINE = 1 << 2,
    NO_IR_REGISTER = -1,
};

// GList
struct list_link {
    void *data;
    struct list_link *next;
};

// MonoMemPool. The pool is its own oldest chunk, and the others follow it, newest first.
struct pool {
    struct pool *next;
    uint32_t size;
    const uint8_t *pos; // of the next allocation; valid in the pool itself
};

// MonoInst
struct ir_instruction {
    union {
        uint16_t opcode;
        AT(3, uint8_t flags);
        AT(4, int32_t dreg);
        AT(8, int32_t sreg1);
        AT(24, struct ir_instruction *next);
        AT(32, struct ir_instruction *prev);
        AT(40, int64_t inst_offset); // of a variable in memory, from its `sreg1`
        AT(56, const void *cil_code);
    };
};

// MonoBasicBlock
struct ir_block {
    union {
        struct ir_instruction *last_ins;
        AT(8, struct ir_block *next_bb);
        AT(16, struct ir_instruction *code);
        AT(56, const uint8_t *cil_code);
    };
};

// MiniDebugMethodInfo: while a compilation has one, Mono adds a row for each instruction and block
// that it emits, if its `cil_code` lies in the root's IL.
struct line_table {
    MonoDebugMethodJitInfo *jit;
    struct line_rows {
        struct line_row {
            uint32_t il_offset;
            uint32_t native_offset;
        } * data;
        int32_t len;
    } * line_numbers;
    uint32_t has_line_numbers;
    uint32_t breakpoint_id;
};

// MonoCompile
struct compile {
    union {
        MonoMethod *method;
        AT(8, MonoMethodHeader *header);
        AT(16, struct pool *mempool);
        AT(24, struct ir_instruction **varinfo);
        AT(48, struct ir_block *bb_entry);
        AT(148, uint32_t num_varinfo);
        AT(164, uint32_t cil_offset_to_bb_len); // the size of the IL at `cil_start`
        AT(392, struct ir_instruction **locals);
        AT(408, struct ir_instruction **args);
        AT(432, MonoMethod *method_to_register);
        AT(472, const uint8_t *ip);
        AT(488,
           void *spvars); // GHashTables of variables: by region, and by the handler's IL offset
        AT(496, void *exvars);
        AT(512, MonoDomain *domain);
        AT(616, const uint8_t *cil_start); // of the method that is being imported
        AT(624, const uint8_t *native_code);
        AT(632, uint32_t code_size); // set just before `native_code` is first allocated
        AT(636, uint32_t code_len);
        AT(644, uint32_t epilog_begin);
        AT(648, uint32_t epilog_end);
        AT(664, uint32_t opt);
        AT(676, uint32_t verbose_level);
        AT(712, struct line_table *debug_info);
        AT(840, uint32_t inline_depth);
        AT(912, struct list_link *dont_inline); // the methods being imported, innermost first
        AT(984, MonoMethod *orig_method);
        AT(1248, const void *error);
        AT(1256, char error_value);
        AT(1356, uint32_t stat_cil_code_size);
        AT(1368, uint32_t stat_inlined_methods);
        char whole[COMPILE_SIZE];
    };
};

// MonoMethodWrapper: generated IL has indices into `method_data` in place of tokens.
struct wrapper {
    union {
        AT(4, uint32_t token);
        AT(8, MonoClass *klass);
        AT(24, const char *name);
        AT(48, void *const *method_data); // the first item is the count of the others
    };
};

// MonoClass
struct class
{
    union {
        AT(28, int32_t instance_size);
        AT(37, uint8_t other_states : 3; uint8_t fields_inited : 1);
        AT(40, const struct class *parent);
        AT(56, MonoImage *image);
        AT(64, const char *name);
    };
};

// MonoJitInfo
struct jit_info {
    AT(48, const void *seq_points);
};

// MonoGenericContext
struct generic_context {
    const struct generic_instance {
        int32_t id;
        uint32_t type_argc : 22;
        MonoType *type_argv[];
    } * class_inst, *method_inst;
};

// What the public API says of a compilation that has just emitted its code.
struct public_account {
    MonoMethod *requested; // as in the `jit_begin` event
    MonoMethod *compiled;
    MonoDomain *domain;
    struct bytes code;
    bool has_debug_support;
};

// Compares `compile`, a block of COMPILE_SIZE bytes or NULL, with the public account. It writes
// nothing, and survives wild pointers. The error names the first thing that differs.
struct error *layout_check(const struct compile *compile, const struct public_account *account);

// Copies memory that may not be there.
bool layout_try_read(const void *address, void *copy, size_t size);

// Whether a check has passed. Until then, nothing else may touch these structures.
bool layout_is_proven(void);
