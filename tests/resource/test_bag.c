/* The numbered cases are facts from Mesos's own tests. */
#include "resource/bag_text.h"
#include "resource/operation.h"

#include <criterion/criterion.h>

static Bag *parse(ResourceSpace *space, const char *text) {
    Bag *bag = NULL;
    cr_assert(bag_parse(space, text, &bag, NULL), "%s", text);
    return bag;
}

static void expect_text(const Bag *bag, const char *expected) {
    g_autofree char *text = bag_text(bag);
    cr_expect_str_eq(text, expected, "%s is not %s", text, expected);
}

Test(bag, cases_1_and_3_rounding_and_parsing) {
    static const struct {
        const char *written, *booked; /* NULL means refused. */
    } cases[] = {
        {"cpus:1.5011", "cpus:1.501"},
        {"cpus:1.5015", "cpus:1.502"},
        {"cpus:1.2344", "cpus:1.234"},
        {"cpus:1.1", "cpus:1.1"},
        {"cpus:1000001", "cpus:1000001"},
        {"cpus:99999999999.9994", "cpus:99999999999.999"},
        {"gpus:0", ""},
        /* Mesos refuses these two. Here they become one step. */
        {"cpus:0.00001", "cpus:0.001"},
        {"cpus:7.63918e-313", "cpus:0.001"},
        {"mem:1.5GB;disk:512Ki", "disk:0.5;mem:1536"},
        {" cpus( * ) : 1 ;; ", "cpus:1"},
        {"ports:[1-2]]", NULL},
        {"ports:[1-2b]", NULL},
        {"slots:{aa,b}}", NULL},
        {"ports:[5]", NULL},
        {"ports:[2-1]", NULL},
        {"cpus:-1", NULL},
        {"cpus:nan", NULL},
        {"cpus:1GB", NULL},
        {"mem:500m", NULL},
        {"cpus:", NULL},
        {"cpus", NULL},
        {"cpus:1e18", NULL},
        {"cpus:1;cpus:[1-2]", NULL},
        {"cpus(a b):1", NULL},
        {"cpus(a//b):1", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FIXED, 3);
        g_autoptr(Bag) bag = NULL;
        bool parsed = bag_parse(space, cases[i].written, &bag, NULL);
        cr_expect_eq(parsed, cases[i].booked != NULL, "%s", cases[i].written);
        expect_text(bag, parsed ? cases[i].booked : "");
    }
}

Test(bag, case_2_fixed_point_does_not_drift) {
    g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FIXED, 3);
    g_autoptr(Bag) step = parse(space, "cpus:1.001");
    g_autoptr(Bag) sum = bag_ref(step);
    for (int i = 0; i < 100000; i++) bag_add(&sum, step);
    expect_text(sum, "cpus:100101.001");
    for (int i = 0; i < 100000; i++) bag_subtract(&sum, step);
    cr_expect(bag_identical(sum, step));
    for (int i = 0; i < 2500 * 4; i++)
        if (i % 4 < 2)
            bag_add(&sum, step);
        else
            bag_subtract(&sum, step);
    cr_expect(bag_identical(sum, step));
}

/* MESOS-1187 */
Test(bag, doubles_drift_and_the_twin_does_not) {
    g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FLOAT, 3);
    g_autoptr(Bag) tenth = parse(space, "cpus:0.1");
    g_autoptr(Bag) sum = parse(space, "cpus:0.1;cpus:0.1;cpus:0.1");
    bag_subtract(&sum, tenth);
    bag_subtract(&sum, tenth);
    expect_text(sum, "cpus:0.10000000000000003");
    cr_expect_not(bag_equal(sum, tenth));
    cr_expect(sum->entries[0].exact == EXACT_ONE / 10);
}

Test(bag, cases_4_and_5_subtraction) {
    static const char *const cases[][3] = {
        {"p:[3-8]", "p:[5-6]", "p:[3-4,7-8]"},
        {"p:[3-8]", "p:[1-3]", "p:[4-8]"},
        {"p:[3-8]", "p:[5-10]", "p:[3-4]"},
        {"p:[3-8]", "p:[9-10]", "p:[3-8]"},
        {"p:[3-8]", "p:[1-10]", ""},
        {"p:[0-18446744073709551615]", "p:[1-18446744073709551615]", "p:[0-0]"},
        {"cpus(web):5;cpus(etl):3", "cpus(web):1", "cpus(etl):3;cpus(web):4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FIXED, 3);
        g_autoptr(Bag) before = parse(space, cases[i][0]);
        g_autoptr(Bag) less = parse(space, cases[i][1]);
        g_autoptr(Bag) after = bag_ref(before);
        bag_subtract(&after, less);
        expect_text(after, cases[i][2]);
        g_autoptr(Bag) untouched = parse(space, cases[i][0]);
        cr_expect(bag_equal(before, untouched), "a shared bag changed");
    }
}

Test(bag, a_task_takes_reserved_first_and_never_mixes_in_revocable) {
    static const char *const cases[][2] = {
        {"cpus:1", "cpus(r):1"}, {"cpus:2.5", "cpus:0.5;cpus(r):2"}, {"cpus:4", "cpus{REV}:4"},
        {"cpus:5", ""},          {"p:[2-3]", "p:[2-2];p(r):[3-3]"},  {"p:[2-5]", ""},
    };
    g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FIXED, 3);
    g_autoptr(Bag) spare = parse(space, "cpus:4");
    g_autoptr(Bag) offer = bag_revocable(spare);
    cr_assert(bag_parse(space, "cpus:1;cpus(r):2;p:[1-2];p(r):[3-4]", &offer, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Bag) demand = parse(space, cases[i][0]);
        g_autoptr(Bag) taken = NULL;
        cr_expect_eq(bag_pick(offer, demand, &taken), *cases[i][1] != '\0');
        expect_text(taken, cases[i][1]);
    }
}

static bool operate(ResourceSpace *space, Bag **total, Operation operation, const char *role,
                    const char *resources) {
    g_autoptr(Bag) bag = operation.resources = parse(space, resources);
    g_auto(Conversion) conversion = {0};
    operation.role = role == NULL ? NO_ID : role_intern(&space->roles, role, NULL);
    cr_assert(operation_check(space, &operation, NULL));
    return operation_plan(&operation, *total, &conversion) && conversion_apply(&conversion, total);
}

Test(operation, refinements_and_volumes_come_off_in_reverse_order) {
    g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FIXED, 3);
    g_autoptr(Bag) total = parse(space, "disk(eng):100");
    Operation reserve = {.kind = OPERATION_RESERVE, .principal = "ann"};
    Operation unreserve = {.kind = OPERATION_UNRESERVE, .principal = "ann"};
    Operation create = {.kind = OPERATION_CREATE_VOLUME, .volume = "v"};
    Operation destroy = {.kind = OPERATION_DESTROY_VOLUME, .volume = "v"};

    cr_expect(operate(space, &total, reserve, "eng/ci", "disk(eng):60"));
    cr_expect(operate(space, &total, create, "eng/ci", "disk:50"));
    expect_text(total, "disk(eng):40;disk(eng>eng/ci,ann):10;disk(eng>eng/ci,ann)[v]:50");
    cr_expect_not(operate(space, &total, create, "eng/ci", "disk:5"), "the id is taken");
    cr_expect_not(operate(space, &total, unreserve, "eng/ci", "disk(eng):60"));
    cr_expect_not(operate(space, &total, destroy, NULL, "disk:20"), "a volume goes whole");
    cr_expect(operate(space, &total, destroy, NULL, ""));
    cr_expect(operate(space, &total, unreserve, "eng/ci", "disk(eng):60"));
    expect_text(total, "disk(eng):100");
}

Test(role, any_text_escapes_to_a_top_level_role_of_its_own) {
    static const char *const texts[] = {"a",  "a/b", "a%2Fb", "a b", "*", ".",
                                        "..", "-x",  "",      "%",   "é"};
    g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FIXED, 3);
    for (RoleId i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *name = role_escape(texts[i]);
        cr_assert_eq(role_intern(&space->roles, name, NULL), i, "%s", name);
        cr_expect_str_neq(name, "*");
    }
}
