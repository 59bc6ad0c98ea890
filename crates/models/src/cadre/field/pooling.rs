//! Cells borrow evidence from their neighbours, as far as that improves predictions of periods that are left out.
//!
//! Evidence spreads from cell to cell, so it goes round a coast and never across land. The weights have a reversible
//! part, which is the same when time runs backward, and a part that changes sign, which is the flow. The flow may be pooled
//! further than the rest, since a mixing that varies from cell to cell says nothing about how smooth the flow is.

use super::constants::{MAX_POOLING_PASSES, NEIGHBOUR_RIDGE, PERIODS, SWAPPED_SHARE};
use super::mesh::{Cell, Mesh};
use super::sample::{Sample, Time};
use super::weather::{Normal, normal_equations};
use hindcause_engine::base::{Progress, Result};
use rayon::prelude::*;
use std::array::from_fn;

/// The weights of a cell's four neighbours: without each period in turn, and last from all.
pub(super) type Replicates = [[f64; 4]; PERIODS + 1];

/// The fits with time running forward and backward.
#[derive(Clone, Copy)]
pub(super) struct Fits {
    pub forward: Replicates,
    pub backward: Replicates,
}

impl Fits {
    pub fn reversible(&self, replicate: usize) -> [f64; 4] {
        from_fn(|side| (self.forward[replicate][side] + self.backward[replicate][side]) / 2.0)
    }

    pub fn flowing(&self, replicate: usize) -> [f64; 4] {
        from_fn(|side| (self.forward[replicate][side] - self.backward[replicate][side]) / 2.0)
    }
}

pub(super) struct Pooled {
    /// For each cell, the model's weights.
    pub weights: Vec<[f64; 4]>,
    /// For each cell, the fits that give its flow.
    pub fits: Vec<Fits>,
    /// The passes of pooling for those.
    pub passes: usize,
}

/// The cells of one field, which start at `first` in the mesh, with their normal equations forward and backward.
struct Field<'a> {
    cells: &'a [Cell],
    first: usize,
    own: [&'a [[Normal; PERIODS]]; 2],
}

/// The result for each field of the mesh.
pub(super) fn fit(mesh: &Mesh, sample: &Sample, progress: Progress) -> Result<Vec<Pooled>> {
    let forward = normal_equations(mesh, sample, Time::Forward)?;
    progress.report(0.4)?;
    let (backward, mut first) = (normal_equations(mesh, sample, Time::Backward)?, 0);
    let of_field = |cells: &[Cell]| {
        let field = Field { cells, first, own: [&forward, &backward].map(|all| &all[first..first + cells.len()]) };
        first += cells.len();
        field.pool(progress.part(0.8, 0.8))
    };
    mesh.fields().map(of_field).collect()
}

impl Field<'_> {
    fn pool(&self, progress: Progress) -> Result<Pooled> {
        let (mut pooled, mut spare) = (self.own.map(<[_]>::to_vec), self.own[0].to_vec());
        let mut reversible = solved(&pooled);
        let mut flowing = reversible.clone();
        let (mut least, mut passes) = (self.loss(&reversible, &flowing), 0);
        while passes < MAX_POOLING_PASSES {
            progress.report(0.0)?;
            let more = passes.max(1);
            for evidence in &mut pooled {
                for _ in 0..more {
                    self.spread(evidence, &mut spare);
                    std::mem::swap(evidence, &mut spare);
                }
            }
            let wider = solved(&pooled);
            let [both, flow_alone] = [&wider, &reversible].map(|reversible| self.loss(reversible, &wider));
            if both.min(flow_alone) >= least {
                break;
            }
            if both < flow_alone {
                reversible.clone_from(&wider);
            }
            (least, flowing, passes) = (both.min(flow_alone), wider, passes + more);
        }
        let weights = reversible.iter().zip(&flowing).map(|(a, b)| joined(a, b, PERIODS, 1.0)).collect();
        Ok(Pooled { weights, fits: flowing, passes })
    }

    /// One pass of pooling.
    fn spread(&self, evidence: &[[Normal; PERIODS]], into: &mut [[Normal; PERIODS]]) {
        into.par_iter_mut().zip(evidence).zip(self.cells).with_min_len(256).for_each(|((sums, own), cell)| {
            *sums = *own;
            for side in cell.sides.into_iter().flatten() {
                let [own, other] = [own, &evidence[side - self.first]].map(|all| all.as_flattened().as_flattened());
                for (sum, (own, other)) in
                    sums.as_flattened_mut().as_flattened_mut().iter_mut().zip(own.iter().zip(other))
                {
                    *sum += SWAPPED_SHARE * (other - own);
                }
            }
        });
    }

    /// The squared error, up to a constant, of each period under the weights that were fitted without it.
    fn loss(&self, reversible: &[Fits], flowing: &[Fits]) -> f64 {
        let mut loss = 0.0;
        for (own, sign) in self.own.iter().zip([1.0, -1.0]) {
            for (periods, (reversible, flowing)) in own.iter().zip(reversible.iter().zip(flowing)) {
                for (period, normal) in periods.iter().enumerate() {
                    let weights = joined(reversible, flowing, period, sign);
                    let slope =
                        |row: &[f64; 5]| row.iter().zip(weights).map(|(a, b)| a * b).sum::<f64>() - 2.0 * row[4];
                    loss += normal.iter().zip(weights).map(|(row, weight)| weight * slope(row)).sum::<f64>();
                }
            }
        }
        loss
    }
}

/// The reversible part of one fit with the flow of another, whose sign is -1 when time runs backward.
fn joined(reversible: &Fits, flowing: &Fits, replicate: usize, sign: f64) -> [f64; 4] {
    let (reversible, flowing) = (reversible.reversible(replicate), flowing.flowing(replicate));
    from_fn(|side| reversible[side] + sign * flowing[side])
}

fn solved([forward, backward]: &[Vec<[Normal; PERIODS]>; 2]) -> Vec<Fits> {
    let replicates = |periods: &[Normal; PERIODS]| {
        let all: Normal = from_fn(|i| from_fn(|j| periods.iter().map(|normal| normal[i][j]).sum()));
        from_fn(|left_out| {
            solution(periods.get(left_out).map_or(all, |own| from_fn(|i| from_fn(|j| all[i][j] - own[i][j]))))
        })
    };
    let fits = |(forward, backward)| Fits { forward: replicates(forward), backward: replicates(backward) };
    forward.par_iter().zip(backward).with_min_len(256).map(fits).collect()
}

/// Gauss-Jordan elimination. There are millions of these systems, and a general solver would allocate for each.
fn solution(mut normal: Normal) -> [f64; 4] {
    for pivot in 0..4 {
        // The first-order term in a left-out period could otherwise take a pivot to zero.
        normal[pivot][pivot] = normal[pivot][pivot].max(0.0) + NEIGHBOUR_RIDGE;
        let unit = normal[pivot].map(|value| value / normal[pivot][pivot]);
        normal = from_fn(|i| if i == pivot { unit } else { from_fn(|j| normal[i][j] - normal[i][pivot] * unit[j]) });
    }
    normal.map(|row| row[4])
}
