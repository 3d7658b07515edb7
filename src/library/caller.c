/* What passes between the library and its caller: errors, warnings and the locale. */
#include "library/internal.h"

G_STATIC_ASSERT((int)ALLOCSIM_CHECK_FAILED == ERROR_CHECK &&
                (int)ALLOCSIM_BAD_INPUT == ERROR_INPUT &&
                (int)ALLOCSIM_SYSTEM_FAILED == ERROR_SYSTEM);

/* GLib makes its C locale on first use. A thread that waits for another to do so may be left with
 * an errno, for which g_ascii_string_to_unsigned then refuses a good number. */
__attribute__((constructor)) static void make_c_locale(void) {
    (void)g_ascii_strtoull("0", NULL, 10);
}

const char *allocsim_version(void) {
    return ALLOCSIM_VERSION;
}

const char *allocsim_error_message(const AllocsimError *error) {
    return ((const GError *)error)->message;
}

AllocsimStatus allocsim_error_status(const AllocsimError *error) {
    const GError *cause = (const GError *)error;
    return cause->domain == ALLOCSIM_ERROR ? (AllocsimStatus)cause->code : ALLOCSIM_SYSTEM_FAILED;
}

void allocsim_error_free(AllocsimError *error) {
    if (error != NULL) g_error_free((GError *)error);
}

bool report_failure(const GError *failure, AllocsimError **error) {
    if (failure == NULL || error == NULL) return failure == NULL;
    g_autofree char *message = job_table_explain(failure->message);
    *error = (AllocsimError *)g_error_new_literal(failure->domain, failure->code, message);
    return false;
}

CallerLocale enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void leave_c_locale(CallerLocale caller) {
    locale_t ours = uselocale(caller);
    if (ours != caller) freelocale(ours);
}

static void take_warning(WarningSink *sink, const char *as_given) {
    WarningList *warnings = (WarningList *)sink;
    g_autofree char *message = job_table_explain(as_given);
    if (warnings->given_before != NULL &&
        g_ptr_array_find_with_equal_func(warnings->given_before, message, g_str_equal, NULL))
        return;
    g_ptr_array_add(warnings->messages, g_strdup(message));
    if (warnings->warn != NULL) warnings->warn(warnings->context, message);
}

WarningList warnings_new(AllocsimWarn warn, void *context) {
    return (WarningList){
        {take_warning}, g_ptr_array_new_with_free_func(g_free), .warn = warn, .context = context};
}

void warnings_clear(WarningList *warnings) {
    g_ptr_array_unref(warnings->messages);
}

const char *warning_at(const WarningList *warnings, size_t index) {
    return index < warnings->messages->len ? warnings->messages->pdata[index] : NULL;
}
