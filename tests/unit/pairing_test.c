#include <ctype.h>

#include "plugin/analysis/compare/pairing.h"
#include "tests/unit/unit.h"

static const struct module own_module = {.name = "app", .path = ""};
static const struct module framework_module = {.name = "System", .path = "", .is_framework = true};

struct scene {
    struct arena arena;
    struct samples unoptimized;
    struct samples optimized;
};

static void scene_deinit(struct scene *scene)
{
    samples_deinit(&scene->unoptimized);
    samples_deinit(&scene->optimized);
    arena_deinit(&scene->arena);
}
#define AUTO_SCENE __attribute__((cleanup(scene_deinit)))

// A letter a frame, innermost first: a capital is physical, a small one inlined. F and W are the
// framework's, and W is NoInlining. "(a|b)C" makes C ambiguous, with the candidates a and b.
static struct frame_chain parse(struct arena *arena, const char **text)
{
    ARRAY(struct logical_frame) frames = {0};
    for (; **text && !strchr("|)", **text); ++*text) {
        ARRAY(struct frame_chain) candidates = {0};
        while (strchr("(|", **text)) {
            ++*text;
            struct frame_chain chain = parse(arena, text);
            *ARRAY_PUSH(arena, &candidates) = chain;
        }
        *text += candidates.count > 0;
        int letter = toupper(**text);
        const char *name = arena_format(arena, "%c", letter);
        struct method method = {
            .id = letter,
            .module = strchr("FW", letter) ? &framework_module : &own_module,
            .flags = letter == 'W' ? METHOD_NO_INLINING : 0,
            .name = name,
            .type = "",
            .display = name,
            .parameters = "()",
        };
        *ARRAY_PUSH(arena, &frames) = (struct logical_frame){
            .method = arena_copy(arena, &method, sizeof(method)),
            .kind = isupper(**text) ? FRAME_PHYSICAL : FRAME_INLINED,
            .is_ambiguous = candidates.count > 0,
            .candidates = candidates.items,
            .candidate_count = candidates.count,
        };
    }
    return (struct frame_chain){frames.items, frames.count};
}

static void add_stacks(struct arena *arena, struct samples *samples, const char *stacks)
{
    for (char *rest = arena_copy_string(arena, stacks); rest;) {
        const char *stack = strsep(&rest, " ");
        struct sample stop = {.location = "here", .stack = parse(arena, &stack)};
        ASSERT_OK(samples_add(samples, &stop));
    }
}

// Each pair as its agreement, then its true stack with the lost frames in small letters.
static void assert_pairs(const char *unoptimized, const char *optimized, const char *expected)
{
    static const char *const signs[] = {
        [AGREEMENT_UNCHECKED] = "",
        [AGREEMENT_EXACT] = "=",
        [AGREEMENT_AMBIGUOUS] = "?",
        [AGREEMENT_DIFFERS] = "!",
    };
    AUTO_SCENE struct scene scene = {0};
    add_stacks(&scene.arena, &scene.unoptimized, unoptimized);
    add_stacks(&scene.arena, &scene.optimized, optimized);
    pairs found = pair_samples(&scene.arena, &scene.unoptimized, &scene.optimized);
    AUTO_WRITER struct writer text = {0};
    for (uint32_t index = 0; index < found.count; index++) {
        const struct pair *pair = &found.items[index];
        const char *side = !pair->optimized ? "<" : !pair->unoptimized ? ">" : "";
        writer_format(&text, "%s%s%s", index ? " " : "", signs[pair->agreement], side);
        struct fates fates = pair_fates(&scene.arena, pair);
        for (const struct fate *fate = fates.items; fate < fates.items + fates.count; fate++) {
            int letter = (unsigned char)*fate->frame->method->name;
            writer_u8(&text, fate->is_lost ? tolower(letter) : letter);
        }
    }
    const char *actual = writer_as_string(&text);
    ASSERT_OK(strcmp(actual, expected) ? error_create("%s, not %s", actual, expected) : NULL);
}

TEST(stops_pair_by_stack_in_any_order_and_repeats_fold)
{
    assert_pairs("LAM LBM LAM", "LBM LaM LaM LaM", "=LBM =LaM");
}

TEST(each_tier_of_one_call_path_pairs_with_the_same_truth)
{
    assert_pairs("LAM", "LAM LaM", "=LAM =LaM");
}

TEST(an_ambiguous_stack_stands_for_each_of_its_candidates_that_happened)
{
    assert_pairs("LAM LBCM", "L(a|bc|d)M", "?LaM ?LbcM");
    assert_pairs("LM", "L(a|)M", "?LM");
}

TEST(a_wrongly_rebuilt_stack_is_reported_with_the_frames_really_lost)
{
    assert_pairs("LAM", "LbM", "!LaM");
    assert_pairs("LAM", "LM", "!LaM");
    assert_pairs("LCM", "L(a|b)M", "!LcM");
}

TEST(a_guess_never_takes_a_stack_that_has_a_sure_partner)
{
    assert_pairs("LAM", "LM LaM", "=LaM >LM");
}

TEST(another_schedule_is_not_taken_for_lost_frames)
{
    assert_pairs("LAWAM", "LAM", ">LAM <LAWAM");
    assert_pairs("LAWM", "LAFM", "LAFM");
    assert_pairs("LAFM LAWM", "LAFM", "=LAFM LAFM");
}
