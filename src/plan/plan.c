#include "base/brief_arena.h"
#include "base/interrupt.h"
#include "plan/planner.h"

enum { MOST_VISITS = 400000000, VISITS_PER_INPUT = 100000, VISITS_PER_POLL = 1 << 16 };

typedef struct {
    rf_planner planner;
    rf_plan *plan;
} planning;

void rf_planner_count_visits(rf_planner *p, int count) {
    if (p->has_finished) return;
    if (p->visits % VISITS_PER_POLL + count >= VISITS_PER_POLL) rf_interrupt_raise(p->arena);
    if ((p->visits += count) > rf_graph_limit(p->graph, MOST_VISITS, VISITS_PER_INPUT))
        rf_raise(p->arena, RF_ERR_JOB, (rf_pos){0},
                 "ordering the job's passes takes more than 400,000,000 visits to graph nodes, "
                 "which is the limit; split it into several jobs");
}

static bool draws(const rf_program *program) {
    for (int s = 0; s < program->steps.count; s++) {
        const rf_kernel *kernel = &program->steps.at[s].kernel;
        for (int i = 0; i < kernel->instructions.count; i++) {
            const rf_instruction *instruction = &kernel->instructions.at[i];
            if (instruction->code == RF_DO_OP && rf_op_is_random(instruction->op)) return true;
        }
    }
    return false;
}

static bool all_ranks_hold(const planning *job, const rf_node *origin) {
    int keeper = job->planner.facts[origin->id].kept_by;
    return origin->kind != RF_NODE_SOURCE &&
           (keeper >= job->plan->passes.count || job->plan->passes.at[keeper].local);
}

static bool is_local(const planning *job, const rf_program *program) {
    for (int i = 0; i < program->sources.count; i++)
        if (!all_ranks_hold(job, program->sources.at[i].origin)) return false;
    for (int i = 0; i < program->gathers.count; i++) {
        const rf_gather *gather = &program->gathers.at[i];
        if (gather->table < 0 && !all_ranks_hold(job, gather->leaves.at->origin)) return false;
    }
    for (int i = 0; i < program->sinks.count; i++)
        if (program->sinks.at[i].kind == RF_TO_CALLBACK ||
            program->sinks.at[i].kind == RF_TO_PERSISTED)
            return false; /* one rank gets each row */
    if (draws(program) || rf_program_makes_runs(program)) return false;
    const rf_node *length = program->spaces.at[0].rows->length;
    if (length->kind == RF_NODE_CONST)
        return length->value.i64 <= RF_LOCAL_PASS_ELEMENTS / program->widest;
    /* Of unknown length, it is about as large as its inputs, and those are in memory. */
    for (int i = 0; i < program->sources.count; i++)
        if (rf_shape_width(&program->sources.at[i].origin->shape) == program->widest) return true;
    return false;
}

static void expire_after(planning *job, int pass, const rf_node *origin) {
    rf_planner *p = &job->planner;
    const rf_node_facts *facts = &p->facts[origin->id];
    bool is_held = facts->kept_by < pass || origin->kind == RF_NODE_FINISH;
    if (!is_held || facts->lasts || !rf_planner_visit(p, origin)) return;
    RF_PUSH(p->arena, job->plan->passes.at[pass].expiring, origin);
    if (facts->key_holder) expire_after(job, pass, facts->key_holder);
}

static void expire_kept_arrays(planning *job) {
    rf_planner *p = &job->planner;
    p->walks++;
    for (int index = job->plan->passes.count - 1; index >= 0; index--) {
        const rf_program *program = &job->plan->passes.at[index].program;
        for (int i = 0; i < program->sources.count; i++)
            expire_after(job, index, program->sources.at[i].origin);
        for (int i = 0; i < program->tables.count; i++)
            expire_after(job, index, program->tables.at[i]);
        for (int i = 0; i < program->gathers.count; i++)
            expire_after(job, index, program->gathers.at[i].leaves.at->origin);
    }
}

static void place_assertions(planning *job) {
    rf_planner *p = &job->planner;
    for (int i = 0; i < p->effects->assertions.count; i++) {
        int time = rf_planner_assertion_time(p, &p->effects->assertions.at[i]), pass = 0;
        for (int end = p->drafts.count; pass < end;) {
            int middle = (pass + end) / 2;
            if (p->drafts.at[middle].time < time)
                pass = middle + 1;
            else
                end = middle;
        }
        if (pass < p->drafts.count)
            RF_PUSH(p->arena, job->plan->passes.at[pass].assertions, &p->effects->assertions.at[i]);
    }
}

rf_planner rf_planner_start(const rf_plan *plan) {
    const rf_graph *graph = &plan->graph;
    return (rf_planner){graph->arena,
                        graph,
                        &graph->effects,
                        plan->is_rewritten,
                        .facts = RF_NEW(graph->arena, rf_node_facts, graph->nodes.count),
                        .numbering = rf_numbering_new(graph)};
}

static void note_choices(const rf_planner *p, rf_goal *goal) {
    const rf_node *made = goal->node->kind == RF_NODE_AGGREGATE ? goal->node->result : goal->node;
    goal->replicated = goal->kind == RF_TO_STORE && p->facts[made->id].replicated;
    goal->key_holder = p->facts[made->id].key_holder;
}

typedef struct {
    rf_planner *planner;
    int pass;
    const rf_draft *part;
    rf_program *program;
} part_lowering;

static void note_read(rf_arena *arena, rf_program *summary, const rf_node *origin) {
    if (origin->kind != RF_NODE_SOURCE)
        RF_PUSH(arena, summary->sources, (rf_source){.origin = origin, .part = origin});
}

static void summarise_part(void *context, rf_arena *brief) {
    const part_lowering *l = context;
    rf_arena *arena = l->planner->arena;
    rf_program program = {0}, *summary = l->program;
    l->planner->arena = brief;
    rf_planner_lower(l->planner, l->pass, l->part, &program);
    l->planner->arena = arena;
    for (int i = 0; i < program.sources.count; i++)
        note_read(arena, summary, program.sources.at[i].origin);
    for (int i = 0; i < program.gathers.count; i++)
        note_read(arena, summary, program.gathers.at[i].leaves.at->origin);
    for (int i = 0; i < program.tables.count; i++)
        RF_PUSH(arena, summary->tables, program.tables.at[i]);
    for (int i = 0; i < program.sinks.count; i++)
        if (program.sinks.at[i].kind != RF_TO_STORE)
            RF_PUSH(arena, summary->sinks, program.sinks.at[i]);
}

static void lower_part(void *context) {
    const part_lowering *l = context;
    rf_planner_lower(l->planner, l->pass, l->part, l->program);
}

rf_status rf_plan_lower_part(const rf_plan *plan, const rf_pass *pass, int part, rf_arena *arena,
                             rf_program *program, rf_error *err) {
    *program = (rf_program){0};
    plan->planner->arena = arena;
    part_lowering l = {plan->planner, (int)(pass - plan->passes.at), &pass->draft.parts.at[part],
                       program};
    return rf_arena_guard(arena, lower_part, &l, err);
}

void rf_planner_finish(const rf_planner *planner, rf_plan *plan) {
    planning job = {*planner, plan};
    rf_planner *p = &job.planner;
    plan->numbering = p->numbering;
    for (int index = 0; index < p->drafts.count; index++) {
        rf_pass pass = {.draft = p->drafts.at[index]};
        if (pass.draft.root) rf_planner_lower(p, index, &pass.draft, &pass.program);
        for (int i = 0; i < pass.draft.parts.count; i++)
            rf_with_brief_arena(p->arena, summarise_part,
                                &(part_lowering){p, index, &pass.draft.parts.at[i], &pass.program});
        plan->shares_passes |= !pass.draft.root;
        for (int i = 0; i < pass.draft.goals.count; i++) note_choices(p, &pass.draft.goals.at[i]);
        pass.local =
            pass.draft.root && !pass.draft.stays_distributed && is_local(&job, &pass.program);
        plan->distributed_count += !pass.local;
        RF_PUSH(p->arena, plan->passes, pass);
    }
    expire_kept_arrays(&job);
    place_assertions(&job);
    p->has_finished = true;
    plan->planner = rf_arena_copy(p->arena, p, sizeof *p);
}

static void make_drafts(void *planner, rf_arena *brief) {
    rf_planner *p = planner;
    p->brief = brief;
    rf_planner_schedule(p);
    rf_planner_choose_keeps(p);
    p->brief = NULL;
}

void rf_planner_run(rf_plan *plan) {
    rf_planner planner = rf_planner_start(plan);
    rf_with_brief_arena(planner.arena, make_drafts, &planner);
    rf_planner_finish(&planner, plan);
}

static void make(void *context) {
    rf_plan *plan = context;
    plan->graph.arena->most_bytes += rf_graph_more_memory(&plan->graph);
    rf_planner_run(plan);
}

rf_status rf_plan_make(const rf_graph *graph, const rf_effects *effects, rf_plan *plan,
                       rf_error *err) {
    *plan = (rf_plan){.graph = *graph};
    plan->graph.effects = *effects;
    return rf_arena_guard_planning(graph->arena, &(rf_pos){0}, make, plan, err);
}
