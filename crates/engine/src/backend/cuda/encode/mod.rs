//! Writes one block's part of a kernel as a task, and so chooses its method.

mod map;
mod product;

pub(super) use product::{Tiles, precision_of};

use super::Precision;
use super::table::{self, Access, Header, Kind, SCRATCH_WORDS, Space, THREADS, Task, WARP};
use crate::base::random::Distribution;
use crate::linalg::kernels::max_sensitivity;
use crate::plan::{Invert, Kernel, View};

/// The largest matrix whose inverse has room for its three vectors in shared memory.
pub(super) const LARGEST_INVERSE: usize = (SCRATCH_WORDS - THREADS / WARP) / 3;

/// The most words that a task of this kernel can have.
pub(super) fn most_words(kernel: &Kernel) -> usize {
    match kernel {
        Kernel::Map(map) => Task::words(map.expression.inputs.len() + 1, 2 * map.expression.steps.len() + 1),
        _ => Task::words(6, 0),
    }
}

/// `part` is cut from `whole`, and its buffers lie at `offsets`.
pub(super) fn encode(mut part: Kernel, whole: &Kernel, offsets: &[usize], precision: Precision) -> Task {
    let first_random = match (&part, whole) {
        (Kernel::Random { out, .. }, Kernel::Random { out: whole, .. }) => (out.offset - whole.offset) as u32,
        _ => 0,
    };
    part.views_mut().into_iter().for_each(|(view, _)| view.offset += offsets[view.buffer]);
    match (part, whole) {
        (Kernel::Map(map), _) => map::encode(&map.arranged()),
        (Kernel::Product(part), Kernel::Product(whole)) => product::encode(&part, precision_of(whole, precision)),
        (Kernel::Product(_), _) => unreachable!("only a product has a product as its part"),
        (Kernel::Invert(invert), _) => encode_invert(invert),
        (Kernel::Gather { table, index, out }, _) => {
            task(Kind::Gather, &[out, table, index], [table.shape[2] as u32, 0, 0, 0])
        }
        (Kernel::ScatterAdd { values, index, out }, _) => {
            let mut task = task(Kind::ScatterAdd, &[out, values, index], [values.shape[2] as u32, 0, 0, 0]);
            let [groups, rows, columns] = out.shape;
            let team = (THREADS / (groups * rows).next_power_of_two()).max(16).min(columns.next_power_of_two());
            task.header.outer = Space::new([groups, rows, team]);
            task
        }
        (Kernel::Random { key, distribution, step, out }, _) => {
            let end = if let Distribution::Below(end) = distribution { end } else { 0 };
            task(Kind::Random, &[out, step], [key as u32, (key >> 32) as u32, end, first_random])
        }
        (Kernel::Adam(adam), _) => {
            let [first, second] = adam.decay.map(|decay| ((1.0 - decay) as f32).to_bits());
            task(
                Kind::Adam,
                &[adam.parameter, adam.mean, adam.square, adam.gradient, adam.controls],
                [first, second, 0, 0],
            )
        }
    }
}

/// A task over the elements of its first view.
fn task(kind: Kind, views: &[View], parameters: [u32; 4]) -> Task {
    let shape = views[0].shape;
    let header = Header {
        kind,
        shape: shape.map(|length| length as u32),
        parameters,
        outer: Space::new(shape),
        ..Header::default()
    };
    Task { header, views: views.iter().map(|&view| in_whole_packets(view)).collect(), steps: Vec::new() }
}

/// A view for asynchronous copies, which can stop short of four numbers.
fn for_copies(view: View) -> table::View {
    let strides = [0, 1, 2].map(|axis| if view.shape[axis] > 1 { view.strides[axis] } else { 0 });
    let access = match strides[2] {
        0 => Access::Repeated,
        1 if (view.offset | strides[0] | strides[1]).is_multiple_of(4) => Access::Wide,
        _ => Access::Strided,
    };
    table::View { offset: view.offset as u64, strides: strides.map(|stride| stride as u32), access }
}

/// A view for ordinary loads and stores, which cannot.
fn in_whole_packets(view: View) -> table::View {
    let encoded = for_copies(view);
    let is_ragged = encoded.access == Access::Wide && !view.shape[2].is_multiple_of(4);
    table::View { access: if is_ragged { Access::Strided } else { encoded.access }, ..encoded }
}

fn encode_invert(Invert { a, out, log_det }: Invert) -> Task {
    let padded = [4, 8, 16, 32, 64, 96, 128].into_iter().find(|&padded| padded >= a.shape[1]);
    // Neighbouring lanes hold neighbouring rows, so they read and write a transpose in whole sectors.
    let axes = if padded.is_some() && out.strides[2] == 1 { [0, 2, 1] } else { [0, 1, 2] };
    let views = Vec::from_iter([out.permute(axes), a.permute(axes)].into_iter().chain(log_det));
    let mut task = task(Kind::Invert, &views, [max_sensitivity::<f32>().to_bits(), 0, 0, 0]);
    (task.header.variant, task.header.flags) = (padded.unwrap_or(0) as u32, table::flags([log_det.is_some()]));
    task
}
