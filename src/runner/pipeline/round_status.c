#include "runner/pipeline/round_status.h"

#include "graph/check_message.h"
#include "kernels/scan_layout.h"

#include <inttypes.h>

/* A report is a status, and then an rf_pending_fault for each of the program's faults. */
struct rf_round_reports {
    rf_pipeline *pipeline;
    int64_t words;
    uint64_t *mine, *all;
    uint64_t *fetched; /* the back end's records of faults */
};

static int64_t fault_bytes(const rf_program *program) {
    return (int64_t)program->faults.count * RF_FAULT_WORDS * 8;
}

static rf_pending_fault *faults_of(uint64_t *report) { return (rf_pending_fault *)(report + 1); }

rf_status rf_round_reports_open(rf_pipeline *p, rf_round_reports **out, rf_error *err) {
    int64_t words = 1 + 2 * (int64_t)p->program->faults.count;
    rf_round_reports reports = {.pipeline = p, .words = words};
    reports.mine = RF_PASS_NEW(p, uint64_t, words, err);
    reports.all = RF_PASS_NEW(p, uint64_t, words * p->ranks->count, err);
    reports.fetched = RF_PASS_NEW(p, uint64_t, fault_bytes(p->program) / 8, err);
    *out = RF_PASS_NEW(p, rf_round_reports, 1, err);
    if (*out) **out = reports;
    return err->status;
}

void rf_round_reports_carve(const rf_round_reports *reports, rf_pass_layout *layout) {
    rf_pipeline *p = reports->pipeline;
    p->bindings.faults = rf_slab_carve(&layout->working, fault_bytes(p->program));
}

int64_t rf_round_reports_words(const rf_round_reports *reports) { return reports->words; }

/* A fault stays in the rank's report from then on. */
static void note_faults(rf_round_reports *reports, rf_error *err) {
    const rf_pipeline *p = reports->pipeline;
    const rf_program *program = p->program;
    if (!program->faults.count || err->status != RF_OK) return;
    uint64_t *found = reports->fetched;
    p->backend->transfer(p->device, 0, found, p->bindings.faults, fault_bytes(program), err);
    for (int i = 0; i < program->faults.count; i++, found += RF_FAULT_WORDS) {
        const rf_step *step = &program->steps.at[program->faults.at[i].step];
        rf_pending_fault *noted = &faults_of(reports->mine)[i];
        if (noted->row_after || !rf_fault_happened(found)) continue;
        int64_t row = p->spaces[step->space].first + rf_fault_element(found) / step->width;
        *noted = (rf_pending_fault){(uint64_t)(1 + row + rf_scan_fault_lead(step)),
                                    rf_fault_value(found)};
    }
}

rf_pending_fault rf_round_pending_fault(const rf_round_reports *reports, int site) {
    rf_pending_fault lowest = {0};
    for (int rank = 0; rank < reports->pipeline->ranks->count; rank++) {
        rf_pending_fault fault = faults_of(reports->all + rank * reports->words)[site];
        if (fault.row_after && (!lowest.row_after || fault.row_after < lowest.row_after))
            lowest = fault;
    }
    return lowest;
}

void rf_round_restore_fault(rf_round_reports *reports, int site, rf_pending_fault fault) {
    faults_of(reports->mine)[site] = fault;
}

static rf_pending_fault first_fault_of(const rf_round_reports *reports, const rf_node *check) {
    const rf_program *program = reports->pipeline->program;
    rf_pending_fault first = {0};
    for (int i = 0; i < program->faults.count; i++) {
        rf_pending_fault fault = rf_round_pending_fault(reports, i);
        bool is_earlier =
            fault.row_after && (!first.row_after || fault.row_after < first.row_after);
        if (program->faults.at[i].node == check && is_earlier) first = fault;
    }
    return first;
}

/* Checks may share the rest of their quote, which is then for the one that failed first. */
static rf_status fail_with_quote(const rf_round_reports *reports, const rf_node *check,
                                 rf_pending_fault fault, rf_error *err) {
    uint64_t words[RF_QUOTED_WORDS] = {fault.value};
    int count = 1;
    for (const rf_node *x = check; x->kind == RF_NODE_CHECK && count < RF_QUOTED_WORDS;
         x = x->args[0]) {
        if (*x->check_message.message) continue;
        rf_pending_fault more = first_fault_of(reports, x);
        if (more.row_after && more.row_after < fault.row_after) return RF_OK;
        words[count++] = more.value;
    }
    const rf_check_message *m = &check->check_message;
    const char *mark = strstr(m->message, RF_QUOTE_MARK);
    return rf_fail_at(err, RF_BECAUSE(RF_ERR_DATA, rf_check_cause(m->message)), m->at,
                      "%.*s%s%s at row %" PRId64, (int)(mark - m->message), m->message,
                      rf_quote_of(words).text, mark + strlen(RF_QUOTE_MARK),
                      rf_check_row(m, (int64_t)fault.row_after - 1));
}

static rf_status judge_fault(const rf_round_reports *reports, int index, rf_error *err) {
    const rf_pipeline *p = reports->pipeline;
    const rf_fault_site *site = &p->program->faults.at[index];
    const rf_node *node = site->node;
    rf_pending_fault fault = rf_round_pending_fault(reports, index);
    if (!fault.row_after) return RF_OK;
    int64_t row = (int64_t)fault.row_after - 1;
    if (row >= p->spaces[p->program->steps.at[site->step].space].before) return RF_OK;
    if (node->kind == RF_NODE_CHECK && !*node->check_message.message) return RF_OK;
    if (node->kind == RF_NODE_CHECK && strstr(node->check_message.message, RF_QUOTE_MARK))
        return fail_with_quote(reports, node, fault, err);
    if (node->kind == RF_NODE_CHECK)
        return rf_results_fail_check(p->context->results, node,
                                     rf_scalar_at(node->args[2]->dtype, &fault.value, 0),
                                     rf_check_row(&node->check_message, row), err);
    return rf_fail_at(err, RF_BECAUSE(RF_ERR_DATA, RF_CAUSE_OVERFLOW), node->check_message.at,
                      "this cumulative sum overflows %s at row %" PRId64
                      "; integer sums do not wrap",
                      rf_dtype_name(node->dtype), rf_check_row(&node->check_message, row));
}

rf_round_status rf_round_end(rf_round_reports *reports, rf_round_status wish, rf_error *err) {
    rf_pipeline *p = reports->pipeline;
    note_faults(reports, err);
    reports->mine[0] = err->status != RF_OK ? RF_ROUND_FAILED : wish;
    rf_collectives_gather(&p->collectives, RF_IN_HOST, reports->mine, reports->all, reports->words,
                          err);
    rf_spaces_advance(p);
    uint64_t worst = RF_ROUND_GO_ON;
    for (int rank = 0; rank < p->ranks->count; rank++)
        worst = RF_MAX(worst, reports->all[rank * reports->words]);
    if (worst >= RF_ROUND_FAILED) return RF_ROUND_FAILED;
    for (int i = 0; i < p->program->faults.count; i++)
        if (judge_fault(reports, i, err) != RF_OK) return RF_ROUND_FAILED;
    return (rf_round_status)worst;
}
