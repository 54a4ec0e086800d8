// The two forms that show the whole tree of stacks.
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "plugin/analysis/profile/report.h"

enum {
    GRAPH_WIDTH = 1200,
    MARGIN = 10,
    ROW_HEIGHT = 17,
    HEADER_HEIGHT = 62,
    CHARACTER_WIDTH = 7,
    SHORTEST_LABEL = 3,
    NARROWEST_SHARE = 4000, // narrower boxes than one part in this many are left out
};

struct placed_node {
    const struct profile_node *node;
    uint32_t depth;
    uint64_t left;
};

typedef ARRAY(struct placed_node) placed_nodes;

static int compare_labels_backwards(const void *first, const void *second)
{
    const struct profile_node *left = ((const struct placed_node *)first)->node;
    const struct profile_node *right = ((const struct placed_node *)second)->node;
    return strcmp(right->method->label, left->method->label) ?: (int)right->kind - (int)left->kind;
}

// Lists the nodes depth first, and siblings by name. A stack may be too deep for recursion.
static struct error *place_nodes(const struct profile *profile, uint64_t narrowest,
                                 struct arena *arena, placed_nodes *placed)
{
    size_t capacity = profile->nodes.count + 1;
    struct placed_node *pending = ARENA_NEW(arena, struct placed_node, capacity);
    *placed = (placed_nodes){ARENA_NEW(arena, struct placed_node, capacity)};
    if (!pending || !placed->items)
        return &error_no_memory;
    pending[0].node = &profile->root;
    for (size_t count = 1; count > 0;) {
        struct placed_node parent = placed->items[placed->count++] = pending[--count];
        size_t first = count;
        for (const struct profile_node *child = parent.node->first_child; child;
             child = child->sibling) {
            if (child->time.total >= narrowest)
                pending[count++] = (struct placed_node){child, parent.depth + 1};
        }
        qsort(pending + first, count - first, sizeof(*pending), compare_labels_backwards);
        for (size_t index = count; index-- > first; parent.left += pending[index].node->time.total)
            pending[index].left = parent.left;
    }
    return NULL;
}

struct error *profile_write_folded(const struct profile *profile, struct writer *text)
{
    AUTO_ARENA struct arena arena = {0};
    placed_nodes placed;
    TRY(place_nodes(profile, 0, &arena, &placed));
    size_t *path_sizes = ARENA_NEW(&arena, size_t, placed.count);
    if (!path_sizes)
        return &error_no_memory;
    AUTO_WRITER struct writer path = {0};
    for (uint32_t index = 1; index < placed.count && !path.failed; index++) {
        struct placed_node item = placed.items[index];
        path.size = path_sizes[item.depth - 1];
        writer_text(&path, item.depth > 1 ? ";" : "");
        for (const char *next = item.node->method->label; *next; next++)
            writer_u8(&path, *next == ';' ? ':' : (uint8_t)*next);
        path_sizes[item.depth] = path.size;
        if (item.node->time.self) {
            writer_bytes(text, path.data, path.size);
            writer_format(text, " %" PRIu64 "\n", item.node->time.self);
        }
    }
    return path.failed ? &error_no_memory : NULL;
}

// In ASCII, as one byte that is not UTF-8 would make a browser refuse the whole document.
static void write_escaped(struct writer *text, const char *string, size_t character_limit)
{
    for (size_t count = 0; *string && count < character_limit; count++) {
        wchar_t character;
        size_t size = mbrtowc(&character, string, MB_CUR_MAX, &(mbstate_t){0});
        bool is_valid = size <= MB_CUR_MAX;
        string += is_valid ? size : 1;
        if (!is_valid || !iswprint((wint_t)character))
            character = '?';
        if (character > '~' || strchr("<>&\"'", character))
            writer_format(text, "&#%d;", character);
        else
            writer_u8(text, (uint8_t)character);
    }
}

static void write_ending(struct writer *text, const char *label, size_t room)
{
    size_t length = mbstowcs(NULL, label, 0);
    if (length > room && length != SIZE_MAX) {
        writer_text(text, "&#8230;");
        for (room--; length > room; length--)
            label += mbrlen(label, MB_CUR_MAX, &(mbstate_t){0});
    }
    write_escaped(text, label, room);
}

static const char *class_of(const struct profile_node *node)
{
    if (!node->method || node->method->code == CODE_NATIVE)
        return "native";
    if (node->method->code == CODE_STUB)
        return "stub";
    return node->kind == FRAME_INLINED ? "inlined" : node->kind == FRAME_TAIL ? "tail" : "managed";
}

static void write_box(const struct profile *profile, struct placed_node item, uint32_t top,
                      struct writer *text)
{
    const struct profile_node *node = item.node;
    const char *label = node->method ? node->method->label : "all";
    double scale = (GRAPH_WIDTH - 2 * MARGIN) / 100.0;
    double left = MARGIN + scale * profile_percent(profile, item.left);
    double width = scale * profile_percent(profile, node->time.total);
    writer_format(text, "<g class='box %s' data-left='%" PRIu64 "' data-time='%" PRIu64 "'><title>",
                  class_of(node), item.left, node->time.total);
    write_escaped(text, label, SIZE_MAX);
    writer_format(text, "&#10;%s, %.0f ms, %.2f%%</title>", class_of(node),
                  profile_milliseconds(profile, node->time.total),
                  profile_percent(profile, node->time.total));
    writer_format(text, "<rect x='%.1f' y='%" PRIu32 "' width='%.1f' height='%d'/>", left, top,
                  width, ROW_HEIGHT - 1);
    writer_format(text, "<text x='%.1f' y='%" PRIu32 "' dx='3' dy='12'>", left, top);
    size_t room = width > CHARACTER_WIDTH ? (size_t)(width / CHARACTER_WIDTH) - 1 : 0;
    // The end of a name says more than its namespace does.
    if (room >= SHORTEST_LABEL)
        write_ending(text, label, room);
    writer_text(text, "</text></g>\n");
}

static const char style[] =
    "<style>text{font:11.6px monospace;fill:#111}.title{font:bold 15px sans-serif}"
    ".box{cursor:pointer}.box text{pointer-events:none}.box:hover rect{stroke:#000}"
    "rect{stroke:#fff;stroke-width:.4}.managed rect{fill:#f4b860}.inlined rect{fill:#7cc6f2}"
    ".tail rect{fill:#d3b3ef}.stub rect{fill:#b5dba5}.native rect{fill:#d6d6d6}</style>\n";

// A click widens a box to the whole graph.
static const char script[] =
    "<script>//<![CDATA[\n"
    "const boxes = [...document.querySelectorAll('.box')];\n"
    "const full = boxes[0].querySelector('rect');\n"
    "const margin = +full.getAttribute('x'), span = +full.getAttribute('width');\n"
    "function zoom(chosen) {\n"
    "  const start = +chosen.dataset.left, scale = span / chosen.dataset.time;\n"
    "  for (const box of boxes) {\n"
    "    const [title, rect, text] = box.children, from = (box.dataset.left - start) * scale;\n"
    "    const left = Math.max(from, 0);\n"
    "    const width = Math.min(from + box.dataset.time * scale, span) - left;\n"
    "    box.style.display = width > 0.01 ? '' : 'none';\n"
    "    rect.setAttribute('x', margin + left);\n"
    "    rect.setAttribute('width', Math.max(width, 0));\n"
    "    text.setAttribute('x', margin + left);\n"
    "    const name = title.textContent.split('\\n')[0], room = Math.floor(width / %d) - 1;\n"
    "    text.textContent =\n"
    "      room < %d ? '' : name.length > room ? '\\u2026' + name.slice(1 - room) : name;\n"
    "  }\n"
    "}\n"
    "for (const box of boxes) box.addEventListener('click', () => zoom(box));\n"
    "//]]></script>\n";

static void write_header(const char *title, uint32_t height, struct writer *text)
{
    static const char *const legend[][2] = {{"managed", "managed"},
                                            {"inlined", "inlined"},
                                            {"tail", "left by a tail call"},
                                            {"stub", "stub"},
                                            {"native", "native"}};
    writer_format(text,
                  "<svg xmlns='http://www.w3.org/2000/svg' width='100%%' viewBox='0 0 %d %" PRIu32
                  "'>\n%s<rect width='100%%' height='100%%' fill='#fff'/>\n"
                  "<text class='title' x='%d' y='22'>",
                  GRAPH_WIDTH, height, style, MARGIN);
    write_escaped(text, title, GRAPH_WIDTH / MARGIN);
    writer_text(text, "</text>\n");
    size_t left = MARGIN;
    for (size_t index = 0; index < sizeof(legend) / sizeof(*legend); index++) {
        writer_format(text,
                      "<g class='%s'><rect x='%zu' y='36' width='14' height='14'/>"
                      "<text x='%zu' y='47' dx='19'>%s</text></g>\n",
                      legend[index][0], left, left, legend[index][1]);
        left += (strlen(legend[index][1]) + 5) * CHARACTER_WIDTH;
    }
    writer_format(text,
                  "<text x='%d' y='47' text-anchor='end'>Callers are above. Click to zoom, and "
                  "'all' to go back.</text>\n",
                  GRAPH_WIDTH - MARGIN);
}

struct error *profile_write_flame_graph(const struct profile *profile, const char *title,
                                        struct writer *text)
{
    AUTO_ARENA struct arena arena = {0};
    placed_nodes placed;
    TRY(place_nodes(profile, profile->root.time.total / NARROWEST_SHARE, &arena, &placed));
    uint32_t deepest = 0;
    for (uint32_t index = 0; index < placed.count; index++) {
        if (placed.items[index].depth > deepest)
            deepest = placed.items[index].depth;
    }
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    write_header(title, HEADER_HEIGHT + (deepest + 1) * ROW_HEIGHT + MARGIN, text);
    for (uint32_t index = 0; index < placed.count; index++)
        write_box(profile, placed.items[index],
                  HEADER_HEIGHT + placed.items[index].depth * ROW_HEIGHT, text);
    writer_format(text, script, CHARACTER_WIDTH, SHORTEST_LABEL);
    writer_text(text, "</svg>\n");
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return NULL;
}
