#include "lang/eval/names.h"

#include "lang/eval/parameters.h"
#include "lang/eval/scope.h"
#include "lang/object/str.h"
#include "lang/registry/advice.h"
#include "lang/registry/builtin_reductions.h"
#include "lang/registry/registry.h"

static _Noreturn void refuse_name(rf_context *cx, const char *name) {
    rf_refuse_if_absent(cx, NULL, name);
    if (name[1] && rf_find_builtin(cx, RF_IN_NUMPY, name)) /* `e` is more likely a variable */
        RF_REFUSE(cx, "the name '%s' is not defined; write np.%s", name, name);
    rf_nearest variable = {.wanted = name}, builtin = {.wanted = name};
    rf_offer_variables(cx, &variable);
    rf_nearest_offer(&builtin, rf_param_function.name);
    rf_offer_builtins(RF_BARE, &builtin);
    const char *guess = rf_mistyped_builtin(&builtin);
    if (variable.best && (!guess || variable.distance <= builtin.distance)) guess = variable.best;
    RF_REFUSE(cx, "the name '%s' is not defined%s", name, rf_suggestion(cx, guess));
}

rf_object *rf_lookup_name(rf_context *cx, const char *name) {
    rf_object *found = rf_find_variable(cx, name);
    if (found) return found;
    found = rf_find_builtin(cx, RF_BARE, name);
    if (found) return rf_overload_reduction(cx, found, true);
    if (!strcmp(name, rf_param_function.name)) return rf_new_function(cx, &rf_param_function, NULL);
    if (!strcmp(name, "__name__")) return rf_new_text(cx, "__main__");
    refuse_name(cx, name);
}

rf_object *rf_lookup_dotted_name(rf_context *cx, rf_object *owner, const char *name) {
    return rf_overload_reduction(cx, rf_lookup_attribute(cx, owner, name), false);
}
