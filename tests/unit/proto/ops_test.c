#include "proto/ops/op.h"

#include "tests/unit/unit.h"

static void check_field(const struct field *field)
{
    size_t count = 0;
    for (const struct field *member = field->members; member && member->name; member++, count++)
        check_field(member);
    assert_true(count < SCHEMA_MOST_MEMBERS);
    if (field->item)
        check_field(field->item);
    for (const struct variant *variant = field->variants; variant && variant->name; variant++) {
        AUTO_WORDS struct words names = {0};
        variant_list_members(variant, &names);
        for (size_t i = 0; i < names.count; i++)
            if (!field_named(field->members, names.items[i]))
                fail_msg("%s takes %s, which is no member", variant->name, names.items[i]);
        assert_non_null(variant->help);
    }
}

static void every_descriptor_is_whole(UNUSED void **state)
{
    for (const struct op *const *each = ops, *op; (op = *each); each++) {
        check_field(&op->arguments);
        assert_ptr_equal(op_find(op->name, CALLER_ANY), op);
        bool names_computer = op->scope != SCOPE_FLEET && op->scope != SCOPE_NEW_COMPUTER;
        assert_int_equal(field_named(op->arguments.common, "computer_id") ||
                             field_named(op->arguments.members, "computer_id"),
                         names_computer);
        assert_true(op->callers == CALLER_OPERATOR || (op->title && op->description && op->result));
    }
}

static void each_mode_takes_what_it_says(UNUSED void **state)
{
    const struct field shape = {.type = FIELD_OBJECT,
                                MEMBERS({"n", FIELD_INT, BETWEEN(1, 3)},
                                        {"way", FIELD_TEXT, CHOICES("up")},
                                        {"keys", FIELD_LIST, ITEM(FIELD_TEXT), .bare_item = true})};
    static const struct {
        const char *given, *strict;
        enum schema_mode least;
    } cases[] = {
        {"{\"n\":2,\"way\":null}", "{\"n\":2}", SCHEMA_STRICT},
        {"{\"n\":2.0}", "{\"n\":2}", SCHEMA_DOCUMENT},
        {"{\"way\":\"UP\"}", "{\"way\":\"up\"}", SCHEMA_DOCUMENT},
        {"{\"n\":\"2\"}", "{\"n\":2}", SCHEMA_LENIENT},
        {"{\"keys\":\"a\"}", "{\"keys\":[\"a\"]}", SCHEMA_LENIENT},
        {"{\"n\":\"4\"}", "null", SCHEMA_LENIENT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (enum schema_mode mode = SCHEMA_STRICT; mode <= SCHEMA_LENIENT; mode++) {
            json_auto_t *given = json_parse(cases[i].given, strlen(cases[i].given));
            json_auto_t *strict = schema_check(&shape, given, mode, NULL, NULL);
            AUTO_FREE char *shown = json_show(strict);
            assert_string_equal(shown, mode >= cases[i].least ? cases[i].strict : "null");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_descriptor_is_whole),
                                       cmocka_unit_test(each_mode_takes_what_it_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
