/* The reading half of bag_text.h. */
#include "resource/bag_text.h"

#include <string.h>

/* Splits at commas, inside the brackets that `value` must open and close with. */
static GStrv split_list(const char *value, char closing, GError **error) {
    size_t length = strlen(value);
    if (length < 2 || value[length - 1] != closing || strcspn(value + 1, "[]{}()") != length - 2) {
        fail(error, "the brackets of '%s' do not match; write [1-10,20-29] or {a,b}", value);
        return NULL;
    }
    g_autofree char *inside = g_strndup(value + 1, length - 2);
    return g_strsplit(inside, ",", -1);
}

static bool parse_range(char *item, Interval *range, GError **error) {
    char *dash = strchr(item, '-');
    if (dash != NULL) *dash = '\0';
    guint64 first = 0;
    guint64 last = 0;
    bool valid = dash != NULL &&
                 g_ascii_string_to_unsigned(item, 10, 0, G_MAXUINT64, &first, NULL) &&
                 g_ascii_string_to_unsigned(dash + 1, 10, first, G_MAXUINT64, &last, NULL);
    if (dash != NULL) *dash = '-';
    *range = (Interval){first, last};
    return valid ||
           fail(error, "'%s' is not a range; write two whole numbers, the lower first: 5-5", item);
}

static bool parse_members(ResourceSpace *space, const char *value, Intervals **members,
                          GError **error) {
    bool is_set = *value == '{';
    g_auto(GStrv) items = split_list(value, is_set ? '}' : ']', error);
    if (items == NULL) return false;
    g_autofree Interval *ranges = g_new(Interval, g_strv_length(items) + 1);
    uint32_t count = 0;
    for (char **item = items; *item != NULL; item++) {
        if (**item == '\0') continue;
        if (is_set) {
            uint32_t word = names_intern(space->words, *item);
            ranges[count++] = (Interval){word, word};
        } else if (!parse_range(*item, &ranges[count++], error)) {
            return false;
        }
    }
    *members = intervals_new(ranges, count);
    return true;
}

/* Reads "role" or "role,principal", and cuts `text` up in doing so. */
static bool parse_reservation(ResourceSpace *space, char *text, TagId *id, GError **error) {
    Tag tag = {0};
    char *comma = strchr(text, ',');
    if (comma != NULL) {
        *comma = '\0';
        tag.dynamic = true;
        tag.principal = *g_strstrip(comma + 1) == '\0' ? NULL : comma + 1;
    }
    if (strcmp(g_strstrip(text), "*") == 0)
        return !tag.dynamic || fail(error, "nothing can be reserved for '*'; name a role");
    tag.role = role_intern(&space->roles, text, error);
    if (tag.role == NO_ID) return false;
    *id = space_tag(space, tag);
    return true;
}

static bool parse_key(ResourceSpace *space, const char *key, ResourceType type, BagEntry *entry,
                      GError **error) {
    g_autofree char *name = g_strstrip(g_strdup(key));
    char *opening = strchr(name, '(');
    if (opening != NULL) {
        char *closing = name + strlen(name) - 1;
        if (*closing != ')')
            return fail(error, "'%s' lacks its closing bracket; write cpus(role)", key);
        *opening = *closing = '\0';
        if (!parse_reservation(space, opening + 1, &entry->tag, error)) return false;
    }
    entry->resource = space_resource(space, g_strstrip(name), type, error);
    entry->is_scalar = type == TYPE_SCALAR;
    return entry->resource != NO_RESOURCE;
}

static char *without_spaces(const char *text) {
    char *copy = g_strdup(text);
    char *end = copy;
    for (; *text != '\0'; text++)
        if (!g_ascii_isspace(*text)) *end++ = *text;
    *end = '\0';
    return copy;
}

/* `entry` gets the item's key, also if its value is empty. */
static bool parse_item(ResourceSpace *space, const char *key, const char *written, Bag **bag,
                       BagEntry *entry, GError **error) {
    bool is_list = strchr("[{", written[strspn(written, " \t\r\n")]) != NULL;
    g_autofree char *value = is_list ? without_spaces(written) : g_strstrip(g_strdup(written));
    if (*value == '\0') return fail(error, "'%s' has no value; write one such as cpus:2", key);
    ResourceType list_type = *value == '[' ? TYPE_RANGES : TYPE_SET;
    *entry = (BagEntry){0};
    if (!parse_key(space, key, is_list ? list_type : TYPE_SCALAR, entry, error)) return false;

    if (is_list) {
        if (!parse_members(space, value, &entry->members, error)) return false;
        bag_add_entry(space, bag, *entry);
        intervals_unref(entry->members);
        return true;
    }
    Amount amount;
    if (!amount_parse(space, entry->resource, value, &amount, error)) return false;
    entry->booked = amount.booked;
    entry->exact = amount.exact;
    bag_add_entry(space, bag, *entry);
    return true;
}

bool bag_parse_item(ResourceSpace *space, const char *key, const char *value, Bag **bag,
                    GError **error) {
    BagEntry entry;
    return parse_item(space, key, value, bag, &entry, error);
}

/* With `named`, only unreserved scalars are allowed. */
static bool parse_items(ResourceSpace *space, const char *text, Bag **bag, ResourceMask *named,
                        GError **error) {
    g_autoptr(Bag) parsed = NULL;
    g_auto(GStrv) items = g_strsplit(text, ";", -1);
    for (char **item = items; *item != NULL; item++) {
        if (*g_strstrip(*item) == '\0') continue;
        char *colon = strchr(*item, ':');
        if (colon == NULL || strchr(colon + 1, ':') != NULL)
            return fail(error, "'%s' is not one name:value; write cpus:2;mem:1024", *item);
        *colon = '\0';
        BagEntry entry = {0};
        if (!parse_item(space, *item, colon + 1, &parsed, &entry, error)) return false;
        if (named == NULL) continue;
        if (!entry.is_scalar || entry.tag != TAG_PLAIN)
            return fail(error, "'%s' is not a plain amount; write one such as cpus:2", *item);
        *named |= RESOURCE_BIT(entry.resource);
    }
    bag_add(bag, parsed);
    return true;
}

bool bag_parse(ResourceSpace *space, const char *text, Bag **bag, GError **error) {
    return parse_items(space, text, bag, NULL, error);
}

bool bag_parse_quantities(ResourceSpace *space, const char *text, Bag **bag, ResourceMask *named,
                          GError **error) {
    return parse_items(space, text, bag, named, error);
}
