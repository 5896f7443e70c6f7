#include "lang/object/protocol.h"

#include "lang/h5py/attributes.h"
#include "lang/h5py/files.h"
#include "lang/h5py/writing.h"
#include "lang/object/composite.h"
#include "lang/object/types.h"

extern const rf_protocol rf_text_protocol, rf_tuple_protocol, rf_list_protocol, rf_dict_protocol,
    rf_range_protocol;
const rf_protocol *rf_view_protocol(const rf_object *view);
static const rf_protocol plain;

const rf_protocol *rf_protocol_of(const rf_object *x) {
    switch (x->kind) {
    case RF_OBJECT_TEXT: return &rf_text_protocol;
    case RF_OBJECT_TUPLE: return &rf_tuple_protocol;
    case RF_OBJECT_LIST: return &rf_list_protocol;
    case RF_OBJECT_DICT: return &rf_dict_protocol;
    case RF_OBJECT_VIEW: return rf_view_protocol(x);
    case RF_OBJECT_RANGE: return &rf_range_protocol;
    case RF_OBJECT_COMPOSITE: return &rf_composite_protocol;
    case RF_OBJECT_DTYPE:
    case RF_OBJECT_TYPE: return &rf_type_protocol;
    case RF_OBJECT_GROUP:
    case RF_OBJECT_DATASET: return rf_member_protocol(x);
    case RF_OBJECT_ATTRIBUTES: return &rf_attributes_protocol;
    case RF_OBJECT_AXIS: return &rf_axis_protocol;
    default: return &plain;
    }
}
