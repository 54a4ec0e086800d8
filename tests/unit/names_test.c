#include "jit/base/memory.h"
#include "jit/coreclr/com.h"
#include "jit/metadata/names.h"
#include "tests/unit/bytes.h"
#include "tests/unit/unit.h"

// Row N is the Nth of a NULL-terminated list, and is nested in the one before it.
static struct type_identity find_type(void *context, uint32_t token)
{
    const char *const *names = context;
    uint32_t row = token_row(token);
    return (struct type_identity){row == 1 ? "Shop" : "", names[row - 1], row == 1 ? 0 : token - 1};
}

static struct error *describe(const char *const *types, const char *name, struct bytes signature,
                              struct arena *arena, struct method *method)
{
    static const char *const arguments[] = {"int", "string"};
    uint32_t depth = 0;
    uint32_t arity = 0;
    for (; types[depth]; depth++)
        arity += strchr(types[depth], '`') != NULL;
    struct name_source source = {.find_type = find_type, .context = (void *)types};
    struct name_scope scope = {&source, token_make(TABLE_TYPE_DEF, depth), 0, {{arguments, arity}}};
    return names_describe_method(&scope, name, signature, arena, method);
}

TEST(generated_methods_display_under_the_names_that_their_authors_wrote)
{
    static const struct {
        const char *types[4];
        const char *name;
        const char *display;
    } cases[] = {
        {{"Box`1", "Lid`1"}, ".ctor", "Shop.Box<int>.Lid<string>..ctor"},
        {{"Feed", "<>c"}, "<Sum>b__12_0", "Shop.Feed.Sum.lambda#1"},
        {{"Feed", "<>c"}, "<.ctor>b__0_1", "Shop.Feed..ctor.lambda#2"},
        {{"Feed", "<>c"}, ".cctor", "Shop.Feed.<>c..cctor"},
        {{"Box`1", "<>c__DisplayClass2_0`1"}, "<Map>b__3", "Shop.Box<int>.Map<string>.lambda#4"},
        {{"Feed"}, "<Sum>g__Twice|3_0", "Shop.Feed.Sum.Twice"},
        {{"Feed", "<Items>d__1"}, "MoveNext", "Shop.Feed.Items"},
        {{"Feed", "<Items>d__1"}, "<>m__Finally2", "Shop.Feed.Items.finally#2"},
        {{"Feed", "<IFeed-Items>d__1"}, ".ctor", "Shop.Feed.IFeed.Items..ctor"},
        {{"Feed", "<>c", "<<Sum>b__4_0>d"}, "MoveNext", "Shop.Feed.Sum.lambda#1"},
        {{"Program"}, "<Main>$", "Shop.Program.Main"},
        {{"Program", "<<<Main>$>g__Work|0_0>d"}, "MoveNext", "Shop.Program.Main.Work"},
        {{"<feed>F0A1B__Hidden"}, "Peek", "Shop.Hidden.Peek"},
        {{"Feed", "<Sum>c__AnonStorey0"}, "<>m__0", "Shop.Feed.Sum.lambda#1"},
        {{"Feed", "<Items>c__Iterator1"}, "MoveNext", "Shop.Feed.Items"},
        {{"Feed", "<Fetch>c__async0"}, "MoveNext", "Shop.Feed.Fetch"},
        {{"Feed", "VB$StateMachine_3_Fetch_All"}, "MoveNext", "Shop.Feed.Fetch_All"},
        {{"Feed", "_Closure$__2-0"}, "_Lambda$__0", "Shop.Feed.lambda#1"},
        {{"Feed", "sum@31"}, "Invoke", "Shop.Feed.sum@31.Invoke"},
        {{"Feed"}, "<unclosed", "Shop.Feed.<unclosed"},
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct method method;
        ASSERT_OK(describe(cases[index].types, cases[index].name, BYTES(0, 0, 1), &arena, &method));
        CU_assertImplementation(strcmp(method.display, cases[index].display) == 0, __LINE__,
                                method.display, __FILE__, "", CU_FALSE);
        CU_ASSERT_STRING_EQUAL(method.name, cases[index].name);
    }
}

static const char *const box[] = {"Box`1", NULL};

TEST(parameters_read_as_in_csharp)
{
    struct bytes signature = BYTES(
        0x20, 4, ELEMENT_VOID, ELEMENT_TYPE_PARAMETER, 0, ELEMENT_BYREF, ELEMENT_ARRAY, ELEMENT_R8,
        2, 0, 0, ELEMENT_GENERIC_INSTANCE, ELEMENT_CLASS, 1 << 2, 1, ELEMENT_VECTOR, ELEMENT_U1,
        ELEMENT_FUNCTION_POINTER, 0, 1, ELEMENT_VOID, ELEMENT_POINTER, ELEMENT_CHAR);
    AUTO_ARENA struct arena arena = {0};
    struct method method;
    ASSERT_OK(describe(box, "Put", signature, &arena, &method));
    CU_ASSERT_STRING_EQUAL(method.parameters,
                           "(int, ref double[,], Box<byte[]>, delegate*<char*, void>)");
    CU_ASSERT_STRING_EQUAL(method.type, "Shop.Box`1");
}

TEST(a_signature_that_claims_endless_parameters_is_cut)
{
    AUTO_ARENA struct arena arena = {0};
    struct method method;
    ASSERT_OK(describe(box, "Put", BYTES(0, 0xdf, 0xff, 0xff, 0xff, 1), &arena, &method));
    CU_ASSERT(strlen(method.parameters) < 2 * NAME_SIZE_LIMIT);
    CU_ASSERT_PTR_NOT_NULL(strstr(method.parameters, "..."));
}

TEST(naming_reports_each_failed_allocation)
{
    char outer[2 * WRITER_ROOM_SIZE] = {0}; // too long for the stack
    memset(outer, 'F', sizeof(outer) - 1);
    const char *const types[] = {outer, "<Items>d__1`1", NULL};
    unsigned failures = 0;
    for (;; failures++) {
        AUTO_ARENA struct arena arena = {0};
        struct method method;
        memory_fail_at(failures + 1);
        struct error *error = describe(types, "MoveNext", BYTES(0, 0, 1), &arena, &method);
        memory_fail_at(0);
        if (!error) {
            CU_ASSERT_STRING_EQUAL(method.display,
                                   arena_format(&arena, "Shop.%s.Items<int>", outer));
            break;
        }
        ASSERT_ERROR(error, "out of memory");
    }
    CU_ASSERT(failures >= 3);
}

// The examples of ECMA-335, II.23.2.
TEST(compressed_integers_have_three_widths)
{
    struct reader reader =
        reader_at(BYTES(0x7f, 0x80, 0x80, 0xbf, 0xff, 0xc0, 0, 0x40, 0, 0xff), 0);
    CU_ASSERT_EQUAL(signature_unsigned(&reader), 0x7f);
    CU_ASSERT_EQUAL(signature_unsigned(&reader), 0x80);
    CU_ASSERT_EQUAL(signature_unsigned(&reader), 0x3fff);
    CU_ASSERT_EQUAL(signature_unsigned(&reader), 0x4000);
    CU_ASSERT_FALSE(reader.failed);
    signature_unsigned(&reader);
    CU_ASSERT(reader.failed);

    reader = reader_at(BYTES(0x06, 0x7b, 0x80, 0x01, 0xc0, 0, 0, 0x01), 0);
    CU_ASSERT_EQUAL(signature_signed(&reader), 3);
    CU_ASSERT_EQUAL(signature_signed(&reader), -3);
    CU_ASSERT_EQUAL(signature_signed(&reader), -8192);
    CU_ASSERT_EQUAL(signature_signed(&reader), -268435456);
}

TEST(the_runtimes_strings_become_valid_utf8)
{
    AUTO_ARENA struct arena arena = {0};
    CU_ASSERT_STRING_EQUAL(com_string(&arena, u"Größe 名前 😀"), "Größe 名前 😀");
    CU_ASSERT_STRING_EQUAL(com_string(&arena, (char16_t[]){0xdc00, 'a', 0xd800, 0}),
                           "\uFFFDa\uFFFD");
}
