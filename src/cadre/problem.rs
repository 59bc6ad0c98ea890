//! A series made ready for either estimator: checked against the limits, scaled, and with the ranges to choose from.

use super::bootstrap::MAX_REPLICATES;
use super::linear::{self, Design, LinearFit, Options};
use super::paper::Orders;
use super::rank::Rank;
use super::search::{MAX_PARENTS, Rules};
use super::structure::Structure;
use super::{Cadre, Estimator, gaps};
use crate::backend::Device;
use crate::base::random::{MAX_EXACT, Rng};
use crate::base::{Error, Progress, Result};
use crate::data::{Column, Constraints, Series, Standardised, Warning, usable_columns};
use crate::linalg::dense::standardised;
use faer::Mat;
use std::ops::RangeInclusive;

/// The most variables, and the most variables times lags from 0 on, whose covariance matrix is held.
const MAX_VARIABLES: usize = 2000;
const MAX_LAGGED_COLUMNS: usize = 8000;
pub(super) const MAX_LATENTS: usize = 32;
const MAX_LATENT_LAGS: usize = 12;
const MAX_DELAY: usize = 12;
/// How far the choices go when they are left to the data.
pub(super) const MAX_CHOSEN_LATENTS: usize = 10;
const MAX_CHOSEN_LAGS: usize = 12;
/// The lags that are always tried. More are only if the noise hints at them, and the columns at all lags stay this few.
const FIRST_LAGS: usize = 3;
const MAX_CHOSEN_COLUMNS: usize = 1500;
const MAX_CHOSEN_LATENT_LAGS: usize = 2;
const MAX_CHOSEN_DELAY: usize = 3;

pub(super) struct Problem {
    pub columns: Vec<Column>,
    pub data: Standardised,
    pub constraints: Constraints,
    /// Whether the constraints include a distance mask.
    pub is_spatial: bool,
    pub rank: Rank,
    pub device: Device,
    pub latents: RangeInclusive<usize>,
    /// The longest lag that an edge may have.
    pub lags: usize,
    /// How far that may be extended.
    pub furthest_lag: usize,
    pub lags_are_given: bool,
    pub latent_lags: RangeInclusive<usize>,
    pub delays: RangeInclusive<usize>,
    /// Of the bootstrap.
    pub replicates: usize,
    neighbours: usize,
    nonlinear: bool,
    varying: bool,
    in_time: bool,
}

impl Problem {
    pub fn new(series: &Series, settings: &Cadre, rng: &mut Rng) -> Result<(Problem, Vec<Warning>)> {
        Error::require(series.steps() <= MAX_EXACT, || {
            format!("the data has {} rows; the limit is {MAX_EXACT}", series.steps())
        })?;
        // Under a distance mask, more columns than rows are no sign of a transposed table.
        let is_spatial = settings.knowledge.max_distance.is_some();
        let suspect = |columns: usize| if is_spatial { 1 } else { columns };
        require_rows(series.steps(), rows_needed(1, 0), suspect(series.names().len()), series.steps())?;
        let (columns, warnings) = usable_columns(series)?;
        let variables = columns.len();
        check_settings(settings, variables)?;
        let constraints = constraints(settings, series, &columns)?;
        let neighbours = constraints.most_neighbours();

        let mut data = Standardised::new(series, &columns)?;
        let (mut latents, mut lags) = (settings.latents, settings.lags);
        if settings.independent_rows {
            (latents, lags) = (Some(0), Some(0));
        }
        let lags_are_given = lags.is_some();
        let usable = |lags: usize| data.usable_steps(lags).len();
        // Each further lag loses the steps after every gap and seam.
        let affordable = |&lags: &usize| usable(lags) >= rows_needed(neighbours, lags).max(usable(0) / 2);
        let furthest_lag = lags.unwrap_or_else(|| {
            (1..=MAX_CHOSEN_LAGS.min(MAX_CHOSEN_COLUMNS / variables)).take_while(affordable).count()
        });
        let lags = lags.unwrap_or_else(|| (1..=FIRST_LAGS).take_while(affordable).count());
        let lags = lags.max(constraints.longest_required_lag());
        let latent_lags = match (settings.estimator, settings.latent_lags) {
            (_, Some(lags)) => lags..=lags,
            (Estimator::Paper, None) => 1..=1,
            (Estimator::Structured, None) => 1..=MAX_CHOSEN_LATENT_LAGS,
        };
        let reach = if settings.independent_rows {
            0
        } else {
            lags.max(*latent_lags.start()).max(settings.driver_delay.unwrap_or(0))
        };
        Error::require(neighbours == variables || series.steps() >= rows_needed(neighbours, 0), || {
            format!(
                "a variable may depend on {neighbours} columns, which needs {} rows, and the data has {}; allow fewer, as with a shorter maximum distance",
                rows_needed(neighbours, 0),
                series.steps()
            )
        })?;
        require_rows(usable(reach), rows_needed(neighbours, reach), suspect(neighbours), series.steps())?;

        let fewest = usize::from(settings.estimator == Estimator::Paper);
        let latents =
            latents.map_or(fewest..=MAX_CHOSEN_LATENTS.min(variables - 1).max(fewest), |latents| latents..=latents);
        let has_rows_for_all = usable(0) >= rows_needed(variables, 0);
        let longest_delay = if settings.estimator == Estimator::Paper {
            0
        } else {
            (1..=MAX_CHOSEN_DELAY).take_while(affordable).count()
        };
        let delays = settings.driver_delay.map_or(0..=longest_delay, |delay| delay..=delay);
        gaps::draw_without_structure(&mut data, lags.min(if variables > 200 { 1 } else { 2 }), rng)?;
        let rank = if has_rows_for_all { Rank::of(&data)? } else { Rank::within_neighbourhoods(&data, &constraints)? };
        Ok((
            Problem {
                columns,
                data,
                constraints,
                is_spatial,
                rank,
                device: settings.device,
                latents,
                lags,
                furthest_lag: furthest_lag.max(lags),
                lags_are_given,
                latent_lags,
                delays,
                replicates: settings.bootstrap,
                neighbours,
                nonlinear: !settings.linear_edges,
                varying: !settings.constant_edges && !settings.independent_rows,
                in_time: !settings.independent_rows,
            },
            warnings,
        ))
    }

    pub fn rules(&self) -> Rules<'_> {
        let Problem { constraints, lags, nonlinear, varying, in_time, .. } = self;
        Rules {
            variables: self.data.variables(),
            constraints,
            most_neighbours: self.neighbours,
            lags: *lags,
            nonlinear: *nonlinear,
            varying: *varying,
            in_time: *in_time,
        }
    }

    /// The linear fits, with the lags extended if the best one's noise calls for that.
    pub fn choose_linear_fits(&mut self, rng: &mut Rng, progress: Progress) -> Result<Vec<LinearFit>> {
        let fits = self.linear_fits(rng, progress.part(0.0, 0.8))?;
        let furthest = if self.rank.is_degenerate_field() { 0 } else { self.furthest_lag };
        let lags = linear::longest_lag(&fits[linear::best(&fits)], &self.data, self.rules(), furthest)?;
        if std::mem::replace(&mut self.lags, lags) == lags {
            Ok(fits)
        } else {
            self.linear_fits(rng, progress.part(0.8, 1.0))
        }
    }

    pub fn linear_fits(&self, rng: &mut Rng, progress: Progress) -> Result<Vec<LinearFit>> {
        let required = Structure::required(self.data.variables(), &self.constraints);
        let options = Options {
            rules: self.rules(),
            fixed: self.rank.is_degenerate_field().then_some(&required),
            latents: self.latents.clone(),
            latent_lags: *self.latent_lags.end(),
            delays: self.delays.clone(),
        };
        linear::fit_each(&self.design(&self.data, self.lags), &options, rng, progress)
    }

    /// The best linear fit, with no edges and at most this many drivers, to the residuals of some structure.
    pub fn drivers_behind(
        &self,
        residuals: &Mat<f64>,
        most: usize,
        delay: usize,
        rng: &mut Rng,
        progress: Progress,
    ) -> Result<LinearFit> {
        let data = self.data.alongside(standardised(residuals.as_ref()));
        let rules = Rules { constraints: &Constraints::none(data.variables()), lags: 0, ..self.rules() };
        let (latents, latent_lags) = (*self.latents.start()..=most, *self.latent_lags.end());
        let options = Options {
            rules,
            fixed: Some(&Structure::required(data.variables(), rules.constraints)),
            latents,
            latent_lags,
            delays: delay..=delay,
        };
        let mut fits = linear::fit_each(&self.design(&data, 0), &options, rng, progress)?;
        Ok(fits.swap_remove(linear::best(&fits)))
    }

    /// The linear fit that has this structure, with weights of its own.
    pub fn linear_fit(
        &self,
        structure: &Structure,
        latents: usize,
        delay: usize,
        rng: &mut Rng,
        progress: Progress,
    ) -> Result<LinearFit> {
        let (rules, latent_lags) = (self.rules(), *self.latent_lags.end());
        let options =
            Options { rules, fixed: Some(structure), latents: latents..=latents, latent_lags, delays: delay..=delay };
        Ok(linear::fit_each(&self.design(&self.data, structure.longest_lag()), &options, rng, progress)?.swap_remove(0))
    }

    fn design<'a>(&self, data: &'a Standardised, lags: usize) -> Design<'a> {
        // Even without lagged edges, the step before shows which directions are predictable.
        let reach = lags.max(usize::from(*self.latents.end() > 0));
        Design::new(data, reach, data.usable_steps(reach), self.rank.noise_floor())
    }
}

fn check_settings(settings: &Cadre, variables: usize) -> Result<()> {
    Error::require(variables <= MAX_VARIABLES, || {
        format!("the data has {variables} usable columns and the limit is {MAX_VARIABLES}; is the table transposed?")
    })?;
    let limits = [
        ("latents", settings.latents, 0..=MAX_LATENTS.min(variables)),
        ("lags", settings.lags, 0..=most_lags(variables)),
        ("latent lags", settings.latent_lags, 1..=MAX_LATENT_LAGS),
        ("steps of delay", settings.driver_delay, 0..=MAX_DELAY),
        ("bootstrap replicates", Some(settings.bootstrap), 0..=MAX_REPLICATES),
    ];
    for (what, value, range) in limits {
        if let Some(value) = value.filter(|value| !range.contains(value)) {
            return Err(Error::Input(format!(
                "with {variables} variables the number of {what} must be from {} to {}, not {value}",
                range.start(),
                range.end()
            )));
        }
    }
    let needs_time = [settings.latents, settings.lags, settings.latent_lags, settings.driver_delay]
        .iter()
        .flatten()
        .any(|&value| value > 0);
    Error::require(!settings.independent_rows || !needs_time && settings.estimator == Estimator::Structured, || {
        "independent rows leave no drivers, no lags and nothing for the paper estimator to fit".into()
    })?;
    if settings.estimator == Estimator::Paper {
        Error::require(
            settings.driver_delay.unwrap_or(0) == 0 && !settings.linear_edges && !settings.constant_edges,
            || "the paper estimator has no delays of the drivers, and its edges are never linear or constant".into(),
        )?;
        let Cadre { latents, lags, latent_lags, .. } = *settings;
        let least =
            Orders { latents: latents.unwrap_or(1), lags: lags.unwrap_or(0), latent_lags: latent_lags.unwrap_or(1) };
        return settings.paper.check(variables, least);
    }
    Error::require(settings.paper == Default::default(), || {
        "the paper estimator's settings were changed, but another estimator was chosen".into()
    })
}

fn most_lags(variables: usize) -> usize {
    MAX_LAGGED_COLUMNS / variables - 1
}

/// The knowledge in terms of `columns`, checked against the other settings and the limits of the search.
fn constraints(settings: &Cadre, series: &Series, columns: &[Column]) -> Result<Constraints> {
    let names = Vec::from_iter(columns.iter().map(|column| column.name.as_str()));
    let set_aside = Vec::from_iter(series.names().iter().filter(|name| !names.contains(&name.as_str())).cloned());
    let constraints = Constraints::new(&settings.knowledge.without(&set_aside)?, &names)?;
    for edge in &settings.knowledge.required {
        let (lag, most) = (edge.lag.unwrap_or(0), settings.lags.unwrap_or(most_lags(names.len())));
        edge.require(lag == 0 || !settings.independent_rows, || "independent rows have no lags".into())?;
        edge.require(lag <= most, || format!("the lags end at {most}"))?;
    }
    for (effect, name) in names.iter().enumerate() {
        let parents = constraints.required(effect).len();
        Error::require(parents <= MAX_PARENTS, || {
            format!("{name:?} has {parents} required parents, and the limit is {MAX_PARENTS}")
        })?;
    }
    Ok(constraints)
}

/// There must be more rows than variables that may be parents of the same one.
fn rows_needed(neighbours: usize, lags: usize) -> usize {
    (neighbours + 10).max(4 * lags).max(50)
}

fn require_rows(usable: usize, needed: usize, variables: usize, rows: usize) -> Result<()> {
    Error::require(usable >= needed, || {
        if variables > rows {
            format!(
                "{variables} columns need at least {} rows, and the data has {rows}; is the table transposed?",
                rows_needed(variables, 0)
            )
        } else if usable == rows {
            format!("at least {needed} rows are needed, and the data has {rows}")
        } else {
            format!(
                "at least {needed} rows are needed, and only {usable} of the {rows} are left after lags, missing values and breaks in time; drop the emptiest columns, or the time column if the rows are evenly spaced"
            )
        }
    })
}
