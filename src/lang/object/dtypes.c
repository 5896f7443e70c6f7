#include "lang/object/dtypes.h"

#include "base/text.h"
#include "lang/object/str.h"

/* Other names, by dtype. */
static const char *const aliases[RF_DTYPE_COUNT][4] = {
    [RF_BOOL] = {"b1", "?", "bool_"},    [RF_I8] = {"i1", "b", "byte"},
    [RF_I16] = {"i2", "h", "short"},     [RF_I32] = {"i4", "i", "intc"},
    [RF_I64] = {"i8", "q", "int", "l"},  [RF_U8] = {"u1", "B", "ubyte"},
    [RF_U16] = {"u2", "H", "ushort"},    [RF_U32] = {"u4", "I", "uintc"},
    [RF_U64] = {"u8", "Q", "uint", "L"}, [RF_F16] = {"f2", "e", "half"},
    [RF_F32] = {"f4", "f", "single"},    [RF_F64] = {"f8", "d", "float", "double"},
};

static bool dtype_named(const char *name, rf_dtype *out) {
    if (*name && strchr("<=|", *name)) name++;
    for (*out = RF_BOOL; *out < RF_DTYPE_COUNT; ++*out) {
        if (!strcmp(name, rf_dtype_name(*out))) return true;
        for (int i = 0; i < 4 && aliases[*out][i]; i++)
            if (!strcmp(name, aliases[*out][i])) return true;
    }
    return false;
}

bool rf_try_dtype(rf_context *cx, rf_object *x, rf_dtype *out) {
    if (x->kind == RF_OBJECT_TEXT) return dtype_named(rf_to_text(cx, x, "dtype"), out);
    if (x->kind == RF_OBJECT_FUNCTION) return dtype_named(x->function->name, out);
    if (x->kind == RF_OBJECT_DTYPE) *out = x->dtype;
    return x->kind == RF_OBJECT_DTYPE;
}

rf_dtype rf_to_dtype(rf_context *cx, rf_object *x, rf_dtype fallback) {
    rf_dtype dtype = fallback;
    if (!x || rf_try_dtype(cx, x, &dtype)) return dtype;
    if (x->kind != RF_OBJECT_TEXT)
        RF_REFUSE_AS(cx, TYPE, "dtype must be one such as float32 or \"f4\", not %s",
                     rf_describe(cx, x));
    rf_nearest nearest = {.wanted = rf_to_text(cx, x, "dtype")};
    if (*nearest.wanted == '>')
        RF_REFUSE_AS(cx, UNSUPPORTED, "big-endian results are not supported; write \"%s\"",
                     nearest.wanted + 1);
    for (dtype = RF_BOOL; dtype < RF_DTYPE_COUNT; dtype++)
        rf_nearest_offer(&nearest, rf_dtype_name(dtype));
    const char *guess = rf_mistyped_builtin(&nearest);
    RF_REFUSE_AS(cx, TYPE, "the dtype '%s' is not supported%s", nearest.wanted,
                 guess ? rf_suggestion(cx, guess)
                       : "; there are bool, int8 to uint64, and float16 to float64");
}

rf_dtype rf_own_dtype(rf_context *cx, const rf_object *operand) {
    if (operand->node) return operand->node->dtype;
    rf_wide value = operand->number.integer;
    if (!rf_is_const_int(operand) || rf_dtype_holds(RF_I64, value)) return operand->number.type;
    if (rf_dtype_holds(RF_U64, value)) return RF_U64;
    RF_REFUSE_AS(cx, OVERFLOW, "the integer %s does not fit in 64 bits; write it as a float",
                 rf_wide_text(cx->arena, value));
}

rf_dtype rf_result_type(rf_context *cx, rf_object *const *operands, int count) {
    if (count == 1) return rf_own_dtype(cx, operands[0]);
    rf_dtype strong = RF_BOOL, weak = RF_BOOL;
    for (int i = 0; i < count; i++) {
        const rf_object *x = operands[i];
        if (x && x->kind == RF_OBJECT_NUMBER) weak = RF_MAX(weak, x->number.type);
        if (x && x->kind == RF_OBJECT_ARRAY) strong = rf_promote(strong, x->node->dtype);
    }
    bool weak_is_higher_kind = strong == RF_BOOL || (weak == RF_F64 && !rf_dtype_is_float(strong));
    return weak_is_higher_kind ? weak : strong;
}
