#include "resource/role.h"

#include <string.h>

static bool is_forbidden_byte(char byte) {
    return (byte >= '\t' && byte <= '\r') || byte == ' ' || byte == 0x7f;
}

static bool is_reserved_word(const char *component) {
    return strcmp(component, ".") == 0 || strcmp(component, "..") == 0 ||
           strcmp(component, "*") == 0;
}

static const char *component_fault(const char *component) {
    if (*component == '\0') return "no part of it may be empty";
    if (is_reserved_word(component)) return "no part of it may be '.', '..' or '*'";
    if (*component == '-') return "no part of it may start with '-'";
    for (; *component != '\0'; component++)
        if (is_forbidden_byte(*component)) return "leave out the white space";
    return NULL;
}

static bool check_name(const char *name, GError **error) {
    if (strcmp(name, "*") == 0) return true;
    if (*name == '\0') return fail(error, "a role's name is empty; write one such as prod");
    g_auto(GStrv) components = g_strsplit(name, "/", MAX_ROLE_DEPTH + 1);
    if (g_strv_length(components) > MAX_ROLE_DEPTH)
        return fail(error, "a role is nested too deeply; the most is %d levels", MAX_ROLE_DEPTH);
    for (char **component = components; *component != NULL; component++) {
        const char *fault = component_fault(*component);
        if (fault != NULL) return fail(error, "'%s' is not a role's name; %s", name, fault);
    }
    return true;
}

RoleId role_intern(RoleTree *roles, const char *name, GError **error) {
    RoleId role = names_find(roles->names, name);
    if (role != NO_ID) return role;
    if (!check_name(name, error)) return NO_ID;

    RoleId parent = NO_ID;
    const char *slash = strrchr(name, '/');
    if (slash != NULL) {
        g_autofree char *parent_name = g_strndup(name, (size_t)(slash - name));
        parent = role_intern(roles, parent_name, NULL);
    }
    VECTOR_PUSH(roles->parents, parent);
    return names_intern(roles->names, name);
}

char *role_escape(const char *text) {
    GString *name = g_string_new(*text == '\0' ? "%" : "");
    bool bad_start = *text == '-' || is_reserved_word(text);
    for (const char *at = text; *at != '\0'; at++) {
        if (is_forbidden_byte(*at) || *at == '/' || *at == '%' || (at == text && bad_start))
            g_string_append_printf(name, "%%%02X", (unsigned)*at);
        else
            g_string_append_c(name, *at);
    }
    return g_string_free(name, FALSE);
}
