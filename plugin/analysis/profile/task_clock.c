#include "plugin/analysis/profile/task_clock.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jit/base/memory.h"

// An ordinary user may lock 8 MB for such buffers, and half a megabyte more for each processor.
enum {
    SMALLEST_RECORD = 16 << 10,
    RECORD_OVERHEAD = 1 << 10,
    USUAL_RECORD_COUNT = 32,
    FEWEST_RECORDS = 16,
    SEGMENT_REGISTERS_AND_FLAGS = (1 << PERF_REG_X86_R8) - (1 << PERF_REG_X86_FLAGS),
    WANTED_REGISTERS = ((1 << PERF_REG_X86_64_MAX) - 1) & ~SEGMENT_REGISTERS_AND_FLAGS,
};

static const uint8_t register_order[DWARF_REGISTER_COUNT] = {
    DWARF_RAX, DWARF_RBX, DWARF_RCX, DWARF_RDX, DWARF_RSI, DWARF_RDI,
    DWARF_RBP, DWARF_RSP, DWARF_RIP, DWARF_R8,  DWARF_R9,  DWARF_R10,
    DWARF_R11, DWARF_R12, DWARF_R13, DWARF_R14, DWARF_R15};

int task_clock_open(struct task_clock *clock, pid_t thread, uint64_t period_nanoseconds,
                    uint32_t depth)
{
    uint32_t record_size = SMALLEST_RECORD;
    while (record_size - RECORD_OVERHEAD < depth)
        record_size *= 2;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_nanoseconds,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = WANTED_REGISTERS,
        .sample_stack_user = record_size - RECORD_OVERHEAD,
        .exclude_kernel = true,
        .watermark = true, // nobody waits, and a wake-up would cost the thread an interrupt
        .wakeup_watermark = UINT32_MAX,
    };
    int event =
        (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return errno;
    int failure = 0;
    for (size_t count = USUAL_RECORD_COUNT; count >= FEWEST_RECORDS && !clock->page; count /= 2) {
        void *page = mmap(NULL, (size_t)getpagesize() + count * record_size, PROT_READ | PROT_WRITE,
                          MAP_SHARED, event, 0);
        failure = page == MAP_FAILED ? ENOBUFS : 0;
        if (!failure)
            *clock = (struct task_clock){page, count * record_size, attributes.sample_stack_user};
    }
    close(event); // the mapping keeps it alive
    return failure;
}

void task_clock_close(struct task_clock *clock)
{
    if (clock->page)
        munmap(clock->page, (size_t)getpagesize() + clock->buffer_size);
    *clock = (struct task_clock){0};
}

static bool read_sample(struct reader *record, struct clock_sample *sample)
{
    if (reader_u64(record) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    for (size_t index = 0; index < COUNT_OF(register_order); index++)
        sample->registers[register_order[index]] = reader_u64(record);
    sample->stack = reader_bytes(record, reader_u64(record));
    uint64_t copied = reader_u64(record);
    sample->stack.size = MIN(sample->stack.size, copied);
    return !record->failed;
}

bool task_clock_drain(struct task_clock *clock,
                      void (*take)(void *context, const struct clock_sample *), void *context)
{
    if (!clock->page)
        return true;
    const uint8_t *buffer = (const uint8_t *)clock->page + getpagesize();
    uint64_t head = __atomic_load_n(&clock->page->data_head, __ATOMIC_ACQUIRE);
    // The kernel reports a loss only before a later sample, which may never come.
    bool has_room =
        clock->buffer_size - (head - clock->page->data_tail) >= clock->reach + RECORD_OVERHEAD;
    for (uint64_t tail = clock->page->data_tail; tail < head;) {
        size_t start = tail % clock->buffer_size;
        const struct perf_event_header *header = (const void *)(buffer + start);
        struct bytes bytes = {buffer + start, header->size};
        uint8_t joined[UINT16_MAX];
        size_t before_end = clock->buffer_size - start;
        if (bytes.size > before_end) {
            memcpy(joined, bytes.data, before_end);
            memcpy(joined + before_end, buffer, bytes.size - before_end);
            bytes.data = joined;
        }
        struct reader record = reader_at(bytes, sizeof(*header));
        struct clock_sample sample;
        if (header->type == PERF_RECORD_SAMPLE && read_sample(&record, &sample))
            take(context, &sample);
        tail += bytes.size;
    }
    __atomic_store_n(&clock->page->data_tail, head, __ATOMIC_RELEASE);
    return has_room;
}
