//! The planner's decisions on small programs, and the verifier on plans that were damaged on purpose.

use super::verify::Flaw;
use super::*;
use crate::backend::Cpu;
use crate::graph::Graph;
use crate::simd::Isa;

/// Tiles as small as the planner makes them.
const FINE: Tiling = Tiling { work: 1, memory: Some(1) };

fn planned(tiling: Tiling, build: impl FnOnce(&Graph)) -> Plan {
    let graph = Graph::new();
    build(&graph);
    let plan = Plan::new(&graph.finish().unwrap(), tiling);
    assert_eq!(plan.verify(), Ok(()));
    plan
}

/// Four products in each of five groups, and a copy into the output: one stage with four local buffers.
fn powers() -> Plan {
    planned(FINE, |graph| {
        let x = graph.variable("x", [5, 32, 32]);
        graph.output("y", x.matmul(x).matmul(x).matmul(x).matmul(x));
    })
}

/// One product that is cut into tiles of 64, 64 and 22 columns, and then a stage that copies it.
fn wide_product() -> Plan {
    planned(FINE, |graph| graph.output("y", graph.variable("a", [1, 8, 8]).matmul(graph.variable("b", [1, 8, 150]))))
}

fn product(plan: &mut Plan, kernel: usize) -> &mut Product {
    let Kernel::Product(product) = &mut plan.stages[0].kernels[kernel] else { panic!("it is not a product") };
    product
}

fn views_of(plan: &mut Plan, buffer: usize) -> impl Iterator<Item = &mut View> {
    let kernels =
        plan.stages.iter_mut().flat_map(|stage| stage.kernels.iter_mut().chain(stage.last.iter_mut().flatten()));
    kernels.flat_map(Kernel::views_mut).map(|(view, _)| view).filter(move |view| view.buffer == buffer)
}

/// Moves a buffer, with all its views, to where another starts.
fn move_onto(plan: &mut Plan, buffer: usize, other: usize) {
    let (from, to) = (plan.buffers[buffer].range.clone(), plan.buffers[other].range.start);
    plan.buffers[buffer].range = to..to + from.len();
    views_of(plan, buffer).for_each(|view| view.offset = view.offset - from.start + to);
}

#[test]
fn elementwise_operations_and_their_sum_become_one_map() {
    let plan = planned(Tiling::WHOLE, |graph| graph.output("y", (graph.variable("x", [1, 4, 6]).exp() + 1.0).sum()));
    let [Kernel::Map(fused), Kernel::Map(_copy)] = &plan.stages[0].kernels[..] else { panic!("{plan:?}") };
    assert!(fused.sums());
    assert_eq!((fused.expression.inputs.len(), fused.expression.steps.len()), (1, 2));
}

#[test]
fn a_transpose_a_bias_and_a_gate_join_their_product() {
    let mut plan = planned(Tiling::WHOLE, |graph| {
        let (weights, x) = (graph.variable("weights", [1, 3, 4]), graph.variable("x", [1, 3, 6]));
        graph.output("y", (weights.t().matmul(x) + graph.variable("bias", [1, 4, 1])).leaky(0.25));
    });
    assert_eq!((plan.stages.len(), plan.stages[0].kernels.len(), plan.flops()), (1, 2, 2 * 4 * 3 * 6));
    let Product { a, scale, term, slope, .. } = *product(&mut plan, 0);
    assert_eq!((a.strides, scale.is_some(), term, slope), ([0, 1, 4], true, None, Some(0.25)));
}

#[test]
fn independent_groups_share_a_stage_and_reuse_local_memory() {
    let plan = powers();
    let [stage] = &plan.stages[..] else { panic!("{plan:?}") };
    assert_eq!((stage.tiles, stage.kernels.len()), (5, 5));
    // Only the two variables are shared, and only two of the four powers are alive at once.
    assert_eq!((plan.shared_length, plan.local_length), (2 * 5 * 32 * 32, 2 * 32 * 32));
}

#[test]
fn a_sum_over_groups_waits_for_all_their_tiles() {
    let plan = planned(FINE, |graph| {
        let x = graph.variable("x", [5, 32, 32]);
        graph.output("y", x.matmul(x).sum());
    });
    let tiles_and_needs = Vec::from_iter(plan.stages.iter().map(|stage| (stage.tiles, &stage.after[..])));
    assert_eq!(tiles_and_needs, [(5, &[][..]), (1, &[0])]);
}

#[test]
fn a_wide_product_is_cut_by_columns_with_a_shorter_last_tile() {
    let mut plan = wide_product();
    assert_eq!((plan.stages[0].tiles, plan.stages[0].last.is_some(), plan.flops()), (3, true, 2 * 8 * 8 * 150));
    let Product { a, b, out, .. } = *product(&mut plan, 0);
    assert_eq!((out.shape, [a.advance, b.advance, out.advance]), ([1, 8, 64], [0, 64, 64]));
}

#[test]
fn small_matrices_go_into_lanes_and_their_tiles_fill_whole_vectors() {
    let mut plan = planned(FINE, |graph| {
        let x = graph.variable("x", [40, 3, 3]);
        graph.output("y", x.matmul(x));
    });
    let Product { in_lanes, out, .. } = *product(&mut plan, 2);
    assert_eq!((in_lanes, out.memory, out.shape, out.strides), (true, Memory::Local, [16, 3, 3], [1, 48, 16]));
}

#[test]
fn the_cpu_refuses_a_plan_whose_live_buffers_overlap() {
    let mut plan = powers();
    let [square, cube] = [0, 1].map(|kernel| product(&mut plan, kernel).out.buffer);
    move_onto(&mut plan, cube, square);
    let refusal = Cpu::load(plan, Isa::best(), 1).err().unwrap().to_string();
    assert!(refusal.contains(&format!("buffers {square} and {cube} overlap")), "{refusal}");
}

#[test]
fn shared_buffers_must_lie_apart_and_within_memory() {
    let mut plan = powers();
    move_onto(&mut plan, 1, 0);
    assert_eq!(plan.verify(), Err(Flaw::Overlap(0, 1)));

    let mut plan = powers();
    plan.shared_length -= 1;
    assert_eq!(plan.verify(), Err(Flaw::BufferOutOfBounds(1)));
}

#[test]
fn a_view_must_stay_within_its_buffer_on_the_last_tile() {
    let mut plan = powers();
    product(&mut plan, 0).a.offset += 1;
    assert_eq!(plan.verify(), Err(Flaw::ViewOutOfBounds(0)));

    let mut plan = wide_product();
    plan.stages[0].last = None;
    assert_eq!(plan.verify(), Err(Flaw::ViewOutOfBounds(product(&mut plan, 0).b.buffer)));
}

#[test]
fn operands_must_fit_their_kernel_and_be_apart_from_its_output() {
    let mut plan = powers();
    product(&mut plan, 0).b.shape[1] -= 1;
    assert_eq!(plan.verify(), Err(Flaw::Operands(0)));

    let mut plan = powers();
    let cube = product(&mut plan, 1);
    cube.a = cube.out;
    let buffer = cube.out.buffer;
    assert_eq!(plan.verify(), Err(Flaw::Aliased(buffer)));
}

#[test]
fn a_tile_must_write_a_local_buffer_before_it_reads_it() {
    let mut plan = powers();
    let square = product(&mut plan, 0).out.buffer;
    plan.stages[0].kernels.remove(0);
    assert_eq!(plan.verify(), Err(Flaw::Unwritten(square)));
}

#[test]
fn tiles_must_not_write_the_same_place() {
    let buffer = product(&mut wide_product(), 0).out.buffer;
    for advance in [0, 63] {
        let mut plan = wide_product();
        views_of(&mut plan, buffer).filter(|view| view.advance == 64).for_each(|view| view.advance = advance);
        assert_eq!(plan.verify(), Err(Flaw::TilesRace(buffer)));
    }

    // With rows of 149, the last tile ends each row where the first tile starts the next.
    let mut plan = wide_product();
    views_of(&mut plan, buffer).for_each(|view| view.strides[1] = 149);
    assert_eq!(plan.verify(), Err(Flaw::TilesRace(buffer)));
}

#[test]
fn a_tile_must_not_read_what_another_writes() {
    let mut plan = planned(Tiling { memory: None, ..FINE }, |graph| {
        let x = graph.variable("x", [5, 32, 32]);
        graph.output("y", x.matmul(x).matmul(x));
    });
    let square = &mut product(&mut plan, 1).a;
    square.advance = 0;
    let buffer = square.buffer;
    assert_eq!(plan.verify(), Err(Flaw::TilesRace(buffer)));
}

#[test]
fn a_stage_must_wait_for_the_writer_of_its_input_and_not_for_itself() {
    let mut plan = wide_product();
    plan.stages[1].after.clear();
    assert_eq!(plan.verify(), Err(Flaw::StagesRace(product(&mut plan, 0).out.buffer)));
    plan.stages[1].after = vec![0, 1];
    assert_eq!(plan.verify(), Err(Flaw::Deadlock(1)));
}

#[test]
fn an_update_must_wait_for_the_readers_of_the_old_value() {
    let mut plan = planned(FINE, |graph| {
        let x = graph.variable("x", [5, 32, 32]);
        graph.output("y", x.permute([1, 0, 2]));
        graph.assign(x, graph.variable("next", [5, 32, 32]).exp());
    });
    plan.stages.iter_mut().filter(|stage| stage.tiles == 5).for_each(|stage| stage.after.clear());
    assert_eq!(plan.verify(), Err(Flaw::StagesRace(0)));
}
