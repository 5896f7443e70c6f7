/* The diagonals of arrays, and matrices that are built from smaller arrays. */
#include "graph/layout.h"
#include "lang/numpy/common/along.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/views.h"

typedef struct {
    int64_t offset;
    int axes[2];
} diagonal_place;

static rf_object *get_diagonal(rf_context *cx, rf_object *array, void *how) {
    const diagonal_place *d = how;
    rf_node *x = rf_to_node(cx, array);
    int ndim = x->shape.ndim - 1;
    int64_t start[] = {RF_MAX(-d->offset, 0), RF_MAX(d->offset, 0)}, dim[RF_MAX_DIMS];
    rf_stride strides[RF_MAX_DIMS];
    dim[ndim - 1] = INT64_MAX;
    for (int i = 0; i < 2; i++) {
        dim[ndim - 1] =
            RF_MIN(dim[ndim - 1], RF_MAX(rf_computed_dim(cx, x, d->axes[i]) - start[i], 0));
        strides[d->axes[i]] = (rf_stride){rf_int(cx, start[i]), 1, ndim - 1};
    }
    for (int axis = 0, count = 0; axis <= ndim; axis++) {
        if (axis == d->axes[0] || axis == d->axes[1]) continue;
        dim[count] = x->shape.dim[axis];
        strides[axis] = (rf_stride){rf_int(cx, 0), 1, count++};
    }
    bool keeps_rows = d->axes[0] && d->axes[1];
    rf_shape shape =
        keeps_rows ? rf_shape_of(x->shape.rows, ndim, dim) : rf_graph_known_shape(cx->g, ndim, dim);
    if (!dim[ndim - 1] || !rf_shape_width(&x->shape))
        return rf_new_array(cx, rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, x->dtype)));
    if (!keeps_rows) return rf_new_array(cx, rf_graph_restride(cx->g, x, &shape, strides));
    rf_view view = {0};
    for (int axis = 1; axis <= ndim; axis++) {
        view.start[axis] = strides[axis].start->value.i64;
        view.step[axis] = 1;
        view.from[axis] = strides[axis].from;
    }
    return rf_new_array(cx, rf_graph_view(cx->g, x, ndim, dim, &view));
}

static rf_object *put_diagonal(rf_context *cx, rf_object *base, void *how, rf_object *view) {
    (void)base, (void)how, (void)view;
    RF_REFUSE(cx, "a diagonal is read-only; change a copy of it, or call fill_diagonal()");
}

/* No axis is as long as the limit. */
static int64_t read_offset(rf_context *cx, rf_object *given) {
    const int64_t limit = (int64_t)1 << 60;
    int64_t offset = given ? rf_to_computed_integer(cx, given, "the offset") : 0;
    return RF_MAX(RF_MIN(offset, limit), -limit);
}

static rf_object *call_diagonal(rf_context *cx, const rf_call *call) {
    static const rf_view_kind kind = {get_diagonal, put_diagonal};
    rf_object *x = rf_as_array(cx, call->arg[0]);
    int ndim = rf_ndim_of(cx, x);
    if (ndim < 2)
        RF_REFUSE(cx, "diagonal() needs at least 2 dimensions, not %s", rf_describe(cx, x));
    diagonal_place *d = RF_NEW(cx->arena, diagonal_place, 1);
    d->offset = read_offset(cx, call->arg[1]);
    for (int i = 0; i < 2; i++)
        d->axes[i] = call->arg[2 + i] ? rf_to_axis(cx, call->arg[2 + i], ndim) : i;
    if (d->axes[0] == d->axes[1]) RF_REFUSE(cx, "axis1 and axis2 must differ");
    return rf_link_view(cx, get_diagonal(cx, x, d), x, &kind, d);
}

/* Each row is offered its element of the vector, and takes it on the diagonal. */
static rf_object *call_diagflat(rf_context *cx, const rf_call *call) {
    int64_t k = read_offset(cx, call->arg[1]);
    rf_object *widths =
        rf_new_pair(cx, rf_new_int(cx, RF_MAX(-k, 0)), rf_new_int(cx, RF_MAX(k, 0)));
    rf_object *v = RF_NUMPY(cx, "pad", RF_NUMPY(cx, "ravel", call->arg[0]), widths);
    rf_object *is_on = RF_NUMPY(cx, "eye", RF_NUMPY(cx, "size", v), NULL, rf_new_int(cx, k),
                                rf_new_dtype(cx, RF_BOOL));
    return RF_NUMPY(cx, "where", is_on, rf_with_new_axes(cx, v, 0, 1), rf_new_bool(cx, false));
}

static rf_object *call_diag(rf_context *cx, const rf_call *call) {
    int ndim = rf_ndim_of(cx, call->arg[0]);
    if (ndim != 1 && ndim != 2)
        RF_REFUSE(cx, "diag() needs a vector or a matrix, not %s", rf_describe(cx, call->arg[0]));
    return (ndim == 1 ? call_diagflat : call_diagonal)(cx, call);
}

static rf_object *call_tri(rf_context *cx, const rf_call *call) {
    rf_object *shape = rf_new_pair(cx, call->arg[0], call->arg[call->arg[1] ? 1 : 0]);
    return RF_NUMPY(cx, "tril", RF_NUMPY(cx, "ones", shape, call->arg[3]), call->arg[2]);
}

static rf_object *call_vander(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (x->shape.ndim != 1)
        RF_REFUSE(cx, "vander() needs a vector, not %s", rf_describe(cx, call->arg[0]));
    rf_object *count = rf_new_length(cx, call->arg[1] ? rf_to_length(cx, call->arg[1], "N")
                                                      : x->shape.rows->length);
    rf_object *powers =
        RF_NUMPY(cx, "arange", rf_new_int(cx, rf_to_computed_integer(cx, count, "N")));
    if (!rf_to_flag(cx, call->arg[2], false)) powers = RF_NUMPY(cx, "flip", powers);
    return RF_NUMPY(cx, "power", rf_with_new_axes(cx, rf_new_array(cx, x), 0, 1), powers);
}

static rf_object *call_kron(rf_context *cx, const rf_call *call) {
    int ndim = RF_MAX(rf_ndim_of(cx, call->arg[0]), rf_ndim_of(cx, call->arg[1]));
    rf_object *factors[2];
    for (int i = 0; i < 2; i++) {
        factors[i] = rf_with_new_axes(cx, call->arg[i], ndim - rf_ndim_of(cx, call->arg[i]), 0);
        for (int axis = 0; axis < ndim; axis++)
            factors[i] = RF_NUMPY(cx, "expand_dims", factors[i], rf_new_int(cx, 2 * axis + !i));
    }
    rf_object *product = RF_NUMPY(cx, "multiply", factors[0], factors[1]);
    for (int axis = ndim - 1; axis >= 0; axis--) product = rf_join_blocks(cx, product, 2 * axis);
    return rf_new_array(cx, rf_to_node(cx, product));
}

const rf_function rf_matrix_functions[] = {
    {"diagonal", "a offset? axis1? axis2?", RF_FUNCTION_OR_METHOD, call_diagonal, 0},
    {"diag", "v k?", RF_FUNCTION, call_diag, 0},
    {"diagflat", "v k?", RF_FUNCTION, call_diagflat, 0},
    {"tri", "N M? k? dtype?", RF_FUNCTION, call_tri, 0},
    {"vander", "x N? increasing?", RF_FUNCTION, call_vander, 0},
    {"kron", "a b", RF_FUNCTION, call_kron, 0},
    {0},
};
