//! The North Atlantic as a toy: a gyre carries anomalies from cell to cell, while hidden climate modes warm and cool
//! whole regions and change how noisy each cell is.

use super::functions::edge;
use super::{Truth, World, drivers};
use crate::flow::Neighbours;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::column_scales;
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::{
    Calendar, CausalGraph, Date, Dates, Edge, Field, Geography, Grid, Position, Series, Site, Wind, is_land,
};
use std::f64::consts::PI;

const SOUTH_WEST: Position = Position { lat: 12.5, lon: -77.5 };
const SHAPE: [usize; 2] = [8, 14];
/// In degrees.
const CELL: f64 = 5.0;
const FIRST_YEAR: i32 = 1921;
const MONTHS: usize = 1200;
/// Months that are simulated before the first, so that the current has carried something everywhere.
const SPIN_UP: usize = 60;
/// Where each driver warms most, and where it cools most.
const POLES: [[[f64; 2]; 2]; 3] =
    [[[15.0, -35.0], [35.0, -55.0]], [[45.0, -35.0], [20.0, -50.0]], [[30.0, -72.0], [35.0, -18.0]]];
/// How far a pole is felt, in km.
const POLE_WIDTH: f64 = 1400.0;
/// In m/s. From this speed on, an anomaly reaches the next cell within the month.
const SWIFT: f64 = 0.2;
/// The share of its anomaly that a cell keeps for a month.
const MEMORY: f64 = 0.25;
/// The share of its anomaly that a cell takes from upstream.
const CARRIED: f64 = 0.55;

/// A century of monthly sea surface temperature anomalies, with everything that produced them.
#[derive(Clone, Debug)]
pub struct Ocean {
    /// Its graph joins each cell to the next one downstream, and to its own future.
    pub truth: Truth,
    /// In m/s.
    pub current: Wind,
}

impl Ocean {
    /// The basin and its current are always the same; the drivers and the noise follow the seed.
    pub fn simulate(seed: u64) -> Result<Ocean> {
        let (rng, geography) = (&mut Rng::new(seed), basin());
        let positions = Vec::from_iter(geography.sites.iter().flatten().map(|site| site.position));
        let current = Wind(positions.iter().map(|&position| Some(gyre(position))).collect());
        let mut edges = carried(&geography, &current);
        let modes = World { latent: POLES.len(), steps: MONTHS, delay: SPIN_UP, ..World::default() };
        let (z, latent_edges) = drivers::simulate(&modes, rng);

        let patterns = Mat::from_fn(POLES.len(), positions.len(), |k, cell| pattern(POLES[k], positions[cell]));
        // Neighbours must differ in what makes them noisy, or the direction of a same-step edge could not be known.
        let modulators = Mat::from_fn(POLES.len(), positions.len(), |_, _| 0.5 * rng.normal());
        let (mut x, level) = (z.times(patterns), z.times(modulators));
        let noise = Mat::from_fn(z.nrows(), positions.len(), |t, cell| {
            0.2 * (0.8 * level[(t, cell)].tanh()).exp() * rng.normal()
        });
        x += &noise;
        for t in 1..z.nrows() {
            for edge in &edges {
                x[(t, edge.effect)] += edge.weight * x[(t - edge.lag, edge.cause)];
            }
        }
        let scales = column_scales(x.subrows(SPIN_UP, MONTHS));
        edges.iter_mut().for_each(|edge| edge.standardised_weight *= scales[edge.cause].1 / scales[edge.effect].1);

        let names = Vec::from_iter(positions.iter().map(|at| format!("lat{}_lon{}", at.lat, at.lon)));
        let latent_names = Vec::from_iter((0..POLES.len()).map(|k| format!("z{k}")));
        let steps =
            (0..MONTHS).map(|month| Date::new(FIRST_YEAR + (month / 12) as i32, (month % 12) as u8 + 1, 15)).collect();
        let months = Series::without_variables(MONTHS).with_dates(Dates { calendar: Calendar::Standard, steps })?;
        let over_months =
            |names: &[String], values: &Mat<f64>| months.alongside(names.to_vec(), |t, i| values[(SPIN_UP + t, i)]);
        let truth = Truth {
            data: over_months(&names, &x).with_geography(geography)?,
            drivers: over_months(&latent_names, &z),
            sources: over_months(&names, &noise),
            graph: CausalGraph::new(names, edges),
            latent_graph: CausalGraph::new(latent_names, latent_edges),
        };
        Ok(Ocean { truth, current })
    }

    /// The current as the fields `uo` and `vo`, in one step without a date.
    pub fn current_as_series(&self) -> Result<Series> {
        let (basin, mut flow) = (basin(), Geography::default());
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for (field, name) in ["uo", "vo"].into_iter().enumerate() {
            flow.fields.push(Field { name: name.into(), units: "m s-1".into(), ..basin.fields[0].clone() });
            flow.sites.extend(basin.sites.iter().map(|site| site.map(|site| Site { field, ..site })));
            names.extend(self.truth.data.names().iter().map(|cell| format!("{name}_{cell}")));
            values.extend(self.current.0.iter().map(|flow| flow.map_or(f64::NAN, |flow| flow[field])));
        }
        Series::new(names, values)?.with_geography(flow)
    }
}

fn basin() -> Geography {
    let [lat, lon] = [(SOUTH_WEST.lat, SHAPE[0]), (SOUTH_WEST.lon, SHAPE[1])]
        .map(|(first, count)| (0..count).map(|step| first + CELL * step as f64).collect());
    let grid = Grid::Rectilinear { lat, lon };
    let cells = (0..SHAPE[0] * SHAPE[1]).map(|cell| Site { field: 0, cell: Some(cell), position: grid.centre(cell) });
    let sites = cells.filter(|site| !is_land(site.position)).map(Some).collect();
    Geography { fields: vec![Field { name: "sst".into(), units: "K".into(), grid: Some(grid) }], sites }
}

/// Clockwise, and fastest along the western coast, as in Stommel's model.
fn gyre(at: Position) -> [f64; 2] {
    let stream = |lat: f64, lon: f64| {
        let y = ((lat - SOUTH_WEST.lat) / CELL + 0.5) / SHAPE[0] as f64;
        // The American coast runs north-east from Cape Hatteras.
        let west = SOUTH_WEST.lon - CELL + 22.0 * y.powi(4);
        let x = (lon - west) / (SOUTH_WEST.lon + CELL * SHAPE[1] as f64 - west);
        (PI * y).sin() * (1.0 - x) * (1.0 - (-x / 0.2).exp())
    };
    let (north, east) = (
        stream(at.lat + 0.5, at.lon) - stream(at.lat - 0.5, at.lon),
        stream(at.lat, at.lon + 0.5) - stream(at.lat, at.lon - 0.5),
    );
    [-5.0 * north, 5.0 * east / at.lat.to_radians().cos()]
}

/// In an order in which they can be applied within a month.
fn carried(geography: &Geography, current: &Wind) -> Vec<Edge> {
    let next = Neighbours::new(geography, |_| true).downwind(current);
    let mut edges = Vec::from_iter((0..next.len()).map(|cell| edge(cell, cell, 1, MEMORY)));
    for (cell, (&downstream, flow)) in next.iter().zip(&current.0).enumerate() {
        let (Some(downstream), Some([u, v])) = (downstream, flow) else { continue };
        let inflows = next.iter().filter(|&&other| other == Some(downstream)).count();
        // Links to a later cell, which is north or east, close no cycle and come in causal order.
        let is_at_once = u.hypot(*v) > SWIFT && downstream > cell;
        edges.push(edge(cell, downstream, usize::from(!is_at_once), CARRIED / (inflows as f64).sqrt()));
    }
    edges.sort_by_key(|edge| edge.lag == 0);
    edges
}

fn pattern(poles: [[f64; 2]; 2], at: Position) -> f64 {
    let [warm, cool] = poles.map(|[lat, lon]| (-(at.distance(Position { lat, lon }) / POLE_WIDTH).powi(2)).exp());
    0.25 * (warm - 0.7 * cool)
}
