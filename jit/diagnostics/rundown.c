// Reads just enough of NetTrace, version 4 (microsoft/perfview, NetTraceFormat.md).
#include "jit/diagnostics/rundown.h"

#include <errno.h>
#include <unistd.h>

#include "jit/base/file.h"
#include "jit/base/map.h"
#include "jit/diagnostics/ipc.h"

#define STREAM_MAGIC "Nettrace\x14\0\0\0!FastSerialization.1"
#define RUNDOWN_PROVIDER u"Microsoft-Windows-DotNETRuntimeRundown"
#define SILENT_PROVIDER u"jitlens" // a trace needs one, and nothing writes to this

enum {
    FORMAT_NETTRACE = 1,
    BUFFER_LIMIT_MEGABYTES = 1024,
    EVENT_METHOD_END_VERBOSE = 144,
    TAG_BEGIN_OBJECT = 5,
    TRACE_OBJECT_SIZE = 48,
    BLOCK_ALIGNMENT = 4,
    GUID_SIZE = 16,
    READ_SIZE = 64 * 1024,
};

// The fields that an event's header has; the others are those of the event before it.
enum {
    HAS_METADATA_ID = 1 << 0,
    HAS_SEQUENCE = 1 << 1,
    HAS_THREAD = 1 << 2,
    HAS_STACK = 1 << 3,
    HAS_ACTIVITY = 1 << 4,
    HAS_RELATED_ACTIVITY = 1 << 5,
    HAS_PAYLOAD_SIZE = 1 << 7,
};

struct event {
    uint64_t metadata_id;
    uint64_t payload_size;
};

static struct bytes read_event(struct reader *block, struct event *event)
{
    uint8_t fields = reader_u8(block);
    if (fields & HAS_METADATA_ID)
        event->metadata_id = reader_uleb(block);
    int numbers =
        1 + (fields & HAS_SEQUENCE ? 3 : 0) + !!(fields & HAS_THREAD) + !!(fields & HAS_STACK);
    while (numbers-- > 0)
        reader_uleb(block);
    reader_bytes(block, fields & HAS_ACTIVITY ? GUID_SIZE : 0);
    reader_bytes(block, fields & HAS_RELATED_ACTIVITY ? GUID_SIZE : 0);
    if (fields & HAS_PAYLOAD_SIZE)
        event->payload_size = reader_uleb(block);
    return reader_bytes(block, event->payload_size);
}

static bool equals(struct bytes bytes, const void *expected, size_t size)
{
    return bytes.size == size && memcmp(bytes.data, expected, size) == 0;
}

#define NAME_IS(name, literal) equals(name, literal, sizeof(literal) - 1)

// Each version of the event has a description of its own.
static bool note_description(struct reader payload, struct map *method_events)
{
    uint32_t id = reader_u32(&payload);
    struct bytes provider = reader_bytes(&payload, sizeof(RUNDOWN_PROVIDER));
    return !id || !equals(provider, RUNDOWN_PROVIDER, sizeof(RUNDOWN_PROVIDER)) ||
           reader_u32(&payload) != EVENT_METHOD_END_VERBOSE || map_insert(method_events, id);
}

static void read_block(struct bytes bytes, bool describes, struct map *method_events,
                       struct writer *methods)
{
    struct reader block = reader_at(bytes, 0);
    block = reader_at(bytes, reader_u16(&block));
    for (struct event event = {0}; reader_remaining(&block);) {
        struct bytes payload = read_event(&block, &event);
        if (describes)
            methods->failed |= !note_description(reader_at(payload, 0), method_events);
        else if (map_find(method_events, event.metadata_id) &&
                 payload.size >= sizeof(struct rundown_method))
            writer_bytes(methods, payload.data, sizeof(struct rundown_method));
    }
}

struct error *rundown_parse(struct bytes trace, struct writer *methods)
{
    AUTO_MAP struct map method_events = {0};
    struct reader in = reader_at(trace, 0);
    if (!NAME_IS(reader_bytes(&in, sizeof(STREAM_MAGIC) - 1), STREAM_MAGIC))
        return error_create("the runtime's list of code has an unknown format");
    while (reader_u8(&in) == TAG_BEGIN_OBJECT) {
        reader_bytes(&in, 2 + 2 * sizeof(uint32_t)); // the type's two tags and two versions
        struct bytes name = reader_bytes(&in, reader_u32(&in));
        reader_u8(&in);
        if (NAME_IS(name, "Trace")) {
            reader_bytes(&in, TRACE_OBJECT_SIZE);
        } else {
            uint32_t size = reader_u32(&in);
            reader_bytes(&in, -in.offset % BLOCK_ALIGNMENT);
            struct bytes block = reader_bytes(&in, size);
            if (NAME_IS(name, "EventBlock") || NAME_IS(name, "MetadataBlock"))
                read_block(block, NAME_IS(name, "MetadataBlock"), &method_events, methods);
        }
        reader_u8(&in);
    }
    if (in.failed)
        return error_create("the runtime's list of code ends early, at its byte %zu", in.offset);
    return methods->failed ? &error_no_memory : NULL;
}

static struct error *start_trace(int connection, uint64_t *session)
{
    AUTO_WRITER struct writer request = {0};
    writer_u32(&request, BUFFER_LIMIT_MEGABYTES);
    writer_u32(&request, FORMAT_NETTRACE);
    writer_u32(&request, 1); // one provider, with no keywords, level or arguments
    writer_u64(&request, 0);
    writer_u32(&request, 0);
    ipc_write_string(&request, SILENT_PROVIDER, sizeof(SILENT_PROVIDER));
    ipc_write_string(&request, NULL, 0);
    TRY(ipc_send(connection, IPC_COLLECT_TRACING, &request));
    return ipc_receive(connection, session);
}

struct error *rundown_request(pid_t process, struct writer *methods)
{
    AUTO_CLOSE int stream = ipc_connect(process);
    uint64_t session;
    TRY(start_trace(stream, &session));

    // The answer to this comes only once the stream has been read.
    AUTO_CLOSE int control = ipc_connect(process);
    TRY(ipc_send(control, IPC_STOP_TRACING,
                 &(struct writer){(uint8_t *)&session, sizeof(session)}));
    AUTO_WRITER struct writer trace = {0};
    uint8_t buffer[READ_SIZE];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(stream, buffer, sizeof(buffer)))) > 0;)
        writer_bytes(&trace, buffer, (size_t)count);
    TRY(ipc_receive(control, &session));
    return trace.failed ? &error_no_memory
                        : rundown_parse((struct bytes){trace.data, trace.size}, methods);
}
