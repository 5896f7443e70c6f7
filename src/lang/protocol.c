#include "lang/protocol.h"

static const rf_protocol plain;

const rf_protocol *rf_protocol_of(const rf_object *x) {
    switch (x->kind) {
    default: return &plain;
    }
}
