//! The North Atlantic as a toy: a gyre carries anomalies from cell to cell, weather that covers several cells
//! forces it, and hidden climate modes warm and cool whole regions.

use super::functions::edge;
use super::{Regime, Truth, World, drivers};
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
/// Where each driver warms most.
const POLES: [Position; 3] =
    [Position { lat: 17.0, lon: -35.0 }, Position { lat: 44.0, lon: -30.0 }, Position { lat: 29.0, lon: -66.0 }];
/// How far a pole is felt, in km, and how much a standard deviation of its driver warms it, in K.
const POLE_WIDTH: f64 = 1400.0;
const POLE_WARMING: f64 = 1.2;
/// How far one disturbance of the weather is felt, in km.
const WEATHER_WIDTH: f64 = 700.0;
/// The standard deviations, in K, of a month's weather, and of the noise that each cell has to itself.
const WEATHER: f64 = 0.2;
const OWN_NOISE: f64 = 0.06;
/// The share of its anomaly that a cell keeps for a month where nothing flows.
const MEMORY: f64 = 0.75;
/// In km a month, for 1 m/s.
const KM_A_MONTH: f64 = 2630.0;
/// A cell takes nothing from a neighbour that would give it less than this share, so that the graph has no edge that a
/// century could not show.
const LEAST_INFLOW: f64 = 0.09;

/// A century of monthly sea surface temperature anomalies, with everything that produced them.
#[derive(Clone, Debug)]
pub struct Ocean {
    /// Its graph joins each cell to those downstream of it, and to its own future.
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
        let modes = World {
            latent: POLES.len(),
            steps: MONTHS,
            delay: SPIN_UP,
            regime: Regime::Independent,
            ..World::default()
        };
        let (z, latent_edges) = drivers::simulate(&modes, rng);

        let noise = weather(&positions, z.nrows(), rng);
        let mut x = noise.clone();
        for t in 1..z.nrows() {
            for edge in &edges {
                x[(t, edge.effect)] += edge.weight * x[(t - 1, edge.cause)];
            }
        }
        let warming = |k: usize, cell: usize| POLE_WARMING * bell(POLES[k], positions[cell], POLE_WIDTH);
        x += z.times(Mat::from_fn(POLES.len(), positions.len(), warming));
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
    [-2.2 * north, 2.2 * east / at.lat.to_radians().cos()]
}

/// Each cell swaps some of its anomaly for those of the cells upstream, along its row and along its column.
fn carried(geography: &Geography, current: &Wind) -> Vec<Edge> {
    let (sites, mut edges) = (Vec::from_iter(geography.sites.iter().flatten()), Vec::new());
    for (cell, (site, flow)) in sites.iter().zip(current.0.iter().flatten()).enumerate() {
        let (Position { lat, lon }, mut kept) = (site.position, MEMORY);
        let upstream =
            [Position { lat, lon: lon - CELL.copysign(flow[0]) }, Position { lat: lat - CELL.copysign(flow[1]), lon }];
        for (from, speed) in upstream.into_iter().zip(flow) {
            let share = speed.abs() * KM_A_MONTH / from.distance(site.position);
            if let Some(cause) = sites.iter().position(|other| other.position == from && share >= LEAST_INFLOW) {
                edges.push(edge(cause, cell, 1, share));
                kept -= share;
            }
        }
        edges.push(edge(cell, cell, 1, kept));
    }
    edges
}

/// Months by cells. Each cell starts a disturbance every month, which the cells around it feel too.
fn weather(positions: &[Position], months: usize, rng: &mut Rng) -> Mat<f64> {
    let cells = positions.len();
    let felt = Mat::from_fn(cells, cells, |from, at| bell(positions[from], positions[at], WEATHER_WIDTH));
    let shared = Mat::from_fn(months, cells, |_, _| rng.normal()).times(&felt);
    let scales = Vec::from_iter(felt.col_iter().map(|weights| WEATHER / weights.norm_l2()));
    Mat::from_fn(months, cells, |t, cell| scales[cell] * shared[(t, cell)] + OWN_NOISE * rng.normal())
}

fn bell(centre: Position, at: Position, width: f64) -> f64 {
    (-(at.distance(centre) / width).powi(2)).exp()
}
