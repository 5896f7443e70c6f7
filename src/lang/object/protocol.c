#include "lang/object/protocol.h"

#include "lang/object/dict.h"
#include "lang/object/index.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

const rf_protocol *rf_protocol_of(const rf_object *x) {
    static const rf_protocol plain;
    switch (x->kind) {
    case RF_OBJECT_ARRAY: return &rf_array_protocol;
    case RF_OBJECT_COMPOSITE: return &rf_composite_protocol;
    case RF_OBJECT_TEXT: return &rf_text_protocol;
    case RF_OBJECT_TUPLE: return &rf_tuple_protocol;
    case RF_OBJECT_LIST: return &rf_list_protocol;
    case RF_OBJECT_RANGE: return &rf_range_protocol;
    case RF_OBJECT_DICT: return &rf_dict_protocol;
    case RF_OBJECT_VIEW: return rf_view_protocol(x);
    case RF_OBJECT_DTYPE: return &rf_dtype_protocol;
    case RF_OBJECT_TYPE: return &rf_type_protocol;
    case RF_OBJECT_FUNCTION: return &rf_function_protocol;
    case RF_OBJECT_CLOSURE:
    case RF_OBJECT_GROUP:
    case RF_OBJECT_DATASET:
    case RF_OBJECT_ATTRIBUTES:
    case RF_OBJECT_INSTANCE:
    case RF_OBJECT_AXIS: return x->protocol;
    default: return &plain;
    }
}

rf_object *rf_new_with_protocol(rf_context *cx, rf_object_kind kind, const rf_protocol *protocol) {
    rf_object *object = rf_object_new(cx, kind);
    object->protocol = protocol;
    return object;
}
