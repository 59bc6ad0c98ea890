//! A field, which is known at some places, at others.

use super::nearest::Nearest;
use hindcause_series::{Geography, Grid, Position};

/// Land must leave at least this much of the weight of the four cells around a place, as it does within a sea cell.
const LEAST_WEIGHT: f64 = 0.249;
/// Scattered points cover this share of the way to their fourth nearest, which on a square grid reaches the corners.
const COVER: f64 = 0.75;

/// The field at each target that it covers. `values` has one for each site of `source`, or NaN.
pub(super) fn regrid(source: &Geography, values: &[f64], targets: &[Option<Position>]) -> Vec<Option<f64>> {
    let known = source.sites.iter().zip(values).filter_map(|(site, &value)| Some(((*site)?, value)));
    let known = Vec::from_iter(known.filter(|(_, value)| !value.is_nan()));
    if let Some(Grid::Rectilinear { lat, lon }) = &source.fields[0].grid {
        let mut map = vec![None; lat.len() * lon.len()];
        known.iter().for_each(|(site, value)| site.cell.into_iter().for_each(|cell| map[cell] = Some(*value)));
        let (east, step) = eastward(lon);
        let at = |target: Position| {
            let rows = bracket(lat, target.lat)?;
            let columns = bracket(&east, (target.lon - lon[0] + step / 2.0).rem_euclid(360.0) - step / 2.0)?;
            let corners = rows.into_iter().flat_map(|(row, a)| columns.map(|(column, b)| (row, column, a * b)));
            // The first of `east` is the last column again if the grid circles the Earth.
            let shift = lon.len() - (east.len() - lon.len()) / 2;
            mean(
                corners.filter_map(|(row, column, weight)| {
                    Some((map[row * lon.len() + (column + shift) % lon.len()]?, weight))
                }),
                LEAST_WEIGHT,
            )
        };
        return targets.iter().map(|&target| at(target?)).collect();
    }
    let nearest = Nearest::new(known.iter().map(|(site, _)| site.position).zip(0..));
    let at = |target: Position| {
        let around = nearest.to(target, 4);
        let &(distance, first) = around.first()?;
        let spacing = nearest.to(known[first].0.position, 5).last()?.0;
        let weighted = around.iter().map(|&(km, point)| (known[point].1, km.max(1e-6).powi(-2)));
        mean(weighted, 0.0).filter(|_| distance <= COVER * spacing + 1e-3)
    };
    targets.iter().map(|&target| at(target?)).collect()
}

/// Degrees east of the first column, with one more at either end if they circle the Earth; and the first step.
fn eastward(lon: &[f64]) -> (Vec<f64>, f64) {
    let mut east = vec![0.0];
    lon.windows(2).for_each(|pair| east.push(east[east.len() - 1] + (pair[1] - pair[0]).rem_euclid(360.0)));
    let (step, last) = (east.get(1).copied().unwrap_or(0.0), east[east.len() - 1]);
    if 360.0 - last < 1.5 * step {
        east = [&[(last - 360.0).min(-1e-9)], &east[..], &[360f64.max(last + 1e-9)]].concat();
    }
    (east, step)
}

/// The two points of a rising axis around `at`, with their weights. The outer points hold for half a step more.
fn bracket(axis: &[f64], at: f64) -> Option<[(usize, f64); 2]> {
    if axis.len() == 1 {
        return ((at - axis[0]).abs() < 1e-4).then_some([(0, 1.0), (0, 0.0)]);
    }
    let upper = axis.partition_point(|&point| point < at).clamp(1, axis.len() - 1);
    let width = |upper: usize| Some(axis.get(upper)? - axis.get(upper.checked_sub(1)?)?);
    let (own, past) = (axis[upper] - axis[upper - 1], at - axis[upper - 1]);
    // A box that takes both ends of a regional grid leaves a gap between them.
    let beside = [upper - 1, upper + 1].into_iter().filter_map(width).reduce(f64::max).filter(|step| own > 3.0 * step);
    let share = (past / own).clamp(0.0, 1.0);
    let is_covered = past.abs().min((own - past).abs()) <= beside.unwrap_or(own) / 2.0 + 1e-9;
    is_covered.then_some([(upper - 1, 1.0 - share), (upper, share)])
}

/// Of values with weights, which must add up to more than `least`.
fn mean(values: impl Iterator<Item = (f64, f64)>, least: f64) -> Option<f64> {
    let (sum, total) = values.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + weight * value, total + weight));
    (total > least).then(|| sum / total)
}
