#include "base/settings.h"

#include "base/number.h"

#include <string.h>

typedef struct {
    bool given;
    Place place;
    char *text; /* NULL for none. */
    union {
        bool flag;
        double number;
        Time time;
        unsigned choice; /* An index, or a bit per index. */
    };
} Value;

struct Settings {
    const Setting *table;
    const Settings *parent;
    size_t count;
    Value *values; /* NULL for a child that has no key of its own. */
};

bool bool_parse(const char *text, bool *value, GError **error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) != 0) continue;
        *value = i % 2 == 1;
        return true;
    }
    return fail(error, "'%s' is not a truth value; write true or false", text);
}

static bool check_bounds(const Setting *setting, double number, const char *text, GError **error) {
    char bound[NUMBER_TEXT_SIZE];
    bool is_time = setting->type == SETTING_TIME || setting->type == SETTING_DURATION;
    bool too_small = number < setting->minimum;
    if (!too_small && (setting->maximum == 0 || number <= setting->maximum)) return true;
    number_put(bound, too_small ? setting->minimum : setting->maximum);
    return fail(error, "%s is too %s; give at %s %s%s", text, too_small ? "small" : "large",
                too_small ? "least" : "most", bound, is_time ? " seconds" : "");
}

static bool parse_choice(const Setting *setting, const char *word, unsigned *index,
                         GError **error) {
    for (*index = 0; setting->choices[*index] != NULL; (*index)++)
        if (strcmp(setting->choices[*index], word) == 0) return true;
    g_autofree char *hint = suggest(word, setting->choices);
    return fail(error, "unknown value '%s'; %s", word, hint);
}

static bool parse_choices(const Setting *setting, const char *text, unsigned *bits,
                          GError **error) {
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    *bits = 0;
    for (char **word = words; *word != NULL; word++) {
        unsigned index = 0;
        if (!parse_choice(setting, g_strstrip(*word), &index, error)) return false;
        *bits |= 1U << index;
    }
    return true;
}

static bool parse_value(const Setting *setting, const char *text, Value *value, GError **error) {
    int64_t integer = 0;
    switch (setting->type) {
    case SETTING_BOOL: return bool_parse(text, &value->flag, error);
    case SETTING_INTEGER:
        if (!integer_parse(text, &integer))
            return fail(error, "'%s' is not a whole number; write one such as 3", text);
        value->number = (double)integer;
        return check_bounds(setting, value->number, text, error);
    case SETTING_NUMBER:
        if (!number_parse(text, &value->number))
            return fail(error, "'%s' is not a number; write one such as 0.5", text);
        return check_bounds(setting, value->number, text, error);
    case SETTING_TIME:
    case SETTING_DURATION:
        return (setting->type == SETTING_TIME ? time_parse : duration_parse)(text, &value->time,
                                                                             error) &&
               check_bounds(setting, time_seconds(value->time), text, error);
    case SETTING_CHOICE: return parse_choice(setting, text, &value->choice, error);
    case SETTING_CHOICES: return parse_choices(setting, text, &value->choice, error);
    default: return true;
    }
}

const char *setting_default(const Setting *setting, const Settings *settings) {
    const char *derived = setting->derive != NULL ? setting->derive(settings) : NULL;
    return derived != NULL ? derived : setting->fallback;
}

static void fill_in_defaults(Settings *settings) {
    for (size_t i = 0; i < settings->count; i++) {
        Value *value = &settings->values[i];
        if (value->given) continue;
        const char *text = setting_default(&settings->table[i], settings);
        g_free(value->text);
        *value = (Value){0};
        if (text != NULL && parse_value(&settings->table[i], text, value, NULL))
            value->text = g_strdup(text);
    }
}

Settings *settings_new(const Setting *table, const Settings *parent) {
    Settings *settings = g_new0(Settings, 1);
    settings->table = table;
    settings->parent = parent;
    while (table[settings->count].name != NULL) settings->count++;
    if (parent != NULL) return settings;

    settings->values = g_new0(Value, settings->count);
    fill_in_defaults(settings);
    return settings;
}

void settings_free(Settings *settings) {
    if (settings == NULL) return;
    for (size_t i = 0; settings->values != NULL && i < settings->count; i++)
        g_free(settings->values[i].text);
    g_free(settings->values);
    g_free(settings);
}

const Setting *setting_find(const Setting *table, const char *name) {
    for (; table->name != NULL; table++)
        if (strcmp(table->name, name) == 0) return table;
    return NULL;
}

bool setting_allowed_in(const Setting *setting, SettingScope scope) {
    return ((setting->scope == 0 ? IN_SECTION : setting->scope) & scope) != 0;
}

const Setting *settings_table(const Settings *settings) {
    return settings->table;
}

static size_t index_of(const Settings *settings, const char *name) {
    const Setting *setting = setting_find(settings->table, name);
    if (setting == NULL) g_error("no setting '%s'", name);
    return (size_t)(setting - settings->table);
}

static bool means_none(const Setting *setting, const char *text) {
    if (setting->fallback != NULL) return false;
    if (setting->choices != NULL && g_strv_contains(setting->choices, text)) return false;
    return strcmp(text, "none") == 0 || strcmp(text, "unlimited") == 0;
}

bool settings_set(Settings *settings, const char *name, const char *text, Place place,
                  GError **error) {
    size_t index = index_of(settings, name);
    Value value = {.given = true, .place = place};
    if (!means_none(&settings->table[index], text)) {
        if (!parse_value(&settings->table[index], text, &value, error)) {
            g_prefix_error(error, "%s: ", name);
            return false;
        }
        value.text = g_strdup(text);
    }
    if (settings->values == NULL) settings->values = g_new0(Value, settings->count);
    g_free(settings->values[index].text);
    settings->values[index] = value;
    if (settings->parent == NULL) fill_in_defaults(settings);
    return true;
}

static bool is_given_here(const Settings *settings, size_t index) {
    return settings->values != NULL && settings->values[index].given;
}

static const Value *value_at(const Settings *settings, size_t index) {
    while (settings->parent != NULL && !is_given_here(settings, index)) settings = settings->parent;
    return &settings->values[index];
}

static const Value *value_of(const Settings *settings, const char *name) {
    return value_at(settings, index_of(settings, name));
}

bool settings_given(const Settings *settings, const char *name) {
    return value_of(settings, name)->given;
}

bool settings_given_here(const Settings *settings, const char *name) {
    return is_given_here(settings, index_of(settings, name));
}

Place settings_place(const Settings *settings, const char *name) {
    return value_of(settings, name)->place;
}

const char *settings_text(const Settings *settings, const char *name) {
    return value_of(settings, name)->text;
}

bool settings_bool(const Settings *settings, const char *name) {
    return value_of(settings, name)->flag;
}

double settings_number(const Settings *settings, const char *name, double if_none) {
    const Value *value = value_of(settings, name);
    return value->text == NULL ? if_none : value->number;
}

Time settings_time(const Settings *settings, const char *name, Time if_none) {
    const Value *value = value_of(settings, name);
    return value->text == NULL ? if_none : value->time;
}

unsigned settings_choice(const Settings *settings, const char *name) {
    return value_of(settings, name)->choice;
}

unsigned settings_choices(const Settings *settings, const char *name) {
    return settings_choice(settings, name);
}

Time settings_longest_time(const Settings *settings) {
    Time longest = 0;
    for (size_t i = 0; i < settings->count; i++) {
        SettingType type = settings->table[i].type;
        if (type != SETTING_TIME && type != SETTING_DURATION) continue;
        const Value *value = value_at(settings, i);
        if (value->text != NULL && value->time != TIME_FOREVER) longest = MAX(longest, value->time);
    }
    return longest;
}
