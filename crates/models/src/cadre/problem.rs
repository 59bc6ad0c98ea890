//! A series made ready for either estimator: checked against the limits, scaled, and with the ranges to choose from.

use super::constants::{
    FIRST_LAGS, MAX_CHOSEN_COLUMNS, MAX_CHOSEN_DELAY, MAX_CHOSEN_LATENT_LAGS, MAX_CHOSEN_LATENTS, ROWS_PER_FIRST_LAG,
    SCREENED_LAGS, SCREENED_VALUES, SPARE_ROWS,
};
use super::discrete::Discrete;
use super::excerpt::Excerpt;
use super::field::{self, Mesh};
use super::limits::{self, require_rows, rows_needed};
use super::linear::{self, Design, LinearFit, Options};
use super::rank::Rank;
use super::search::Rules;
use super::settings::{Cadre, Estimator};
use super::structure::Structure;
use super::{gaps, shortlist};
use faer::Mat;
use hindcause_engine::backend::Device;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::standardised;
use hindcause_series::{Column, Constraints, Standardised, Warning, usable_columns};
use std::ops::RangeInclusive;

/// Rounds a standardised value, far below any noise that a fit allows for. Other units change only its last bits, but
/// training would amplify that until close calls fell differently.
pub(super) fn rounded(value: f64) -> f64 {
    const GRAIN: f64 = 1.0 / (1 << 20) as f64;
    (value / GRAIN).round() * GRAIN
}

pub(super) struct Problem {
    pub columns: Vec<Column>,
    pub data: Standardised,
    pub constraints: Constraints,
    discrete: Discrete,
    deterministic: Mat<f64>,
    /// If the variables are fitted as a field.
    pub mesh: Option<Mesh>,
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
    /// Whether there are other starts, with which its estimate will be compared.
    pub has_rivals: bool,
    neighbours: usize,
    nonlinear: bool,
    varying: bool,
    in_time: bool,
}

impl Problem {
    pub fn new(excerpt: &Excerpt, settings: &Cadre, rng: &mut Rng) -> Result<(Problem, Vec<Warning>)> {
        let series = &*excerpt.series;
        // Where columns have places, more of them than rows are no sign of a transposed table.
        let suspect = |columns: usize| if series.geography().is_some() { 1 } else { columns };
        require_rows(series.steps(), rows_needed(0), suspect(series.names().len()), series.steps())?;
        let in_season = settings.season.as_ref().map(|season| season.within(series)).transpose()?;
        // The columns are scaled where their equations hold.
        let fitted =
            in_season.as_ref().map(|within| series.at(&Vec::from_iter((0..within.len()).filter(|&step| within[step]))));
        let (columns, warnings) = usable_columns(fitted.as_ref().unwrap_or(series))?;
        let variables = columns.len();
        let (mut constraints, geography) = limits::constraints(&settings.knowledge, series, &columns)?;
        let mut data = Standardised::new(series, &columns)?;
        faer::zip!(&mut data.values).for_each(|faer::unzip!(value)| *value = rounded(*value));
        data.set_ages(excerpt.ages.iter().copied(), 0, excerpt.span);
        data.counted = in_season;
        shortlist::narrow(&mut constraints, &data);
        let mesh = field::mesh(settings, geography.as_ref(), &constraints);
        let most_lags = limits::most_lags(variables, series.steps(), mesh.is_some())?;
        limits::check_settings(settings, variables, most_lags)?;
        let neighbours = constraints.most_neighbours();

        let (mut latents, mut lags) = (settings.latents, settings.lags);
        if settings.independent_rows {
            (latents, lags) = (Some(0), Some(0));
        }
        let lags_are_given = lags.is_some();
        let usable = |lags: usize| data.usable_steps(lags).len();
        // Each further lag loses the steps after every gap and seam.
        let affordable = |&lags: &usize| lags <= most_lags && usable(lags) >= rows_needed(lags).max(usable(0) / 2);
        let furthest_lag = lags.unwrap_or_else(|| {
            let longest = (data.steps() / 10).min(SCREENED_VALUES / (data.steps() * variables)).max(SCREENED_LAGS);
            (1..=longest.min(MAX_CHOSEN_COLUMNS / variables)).take_while(affordable).count()
        });
        let first_lags = (1..=(data.steps() / ROWS_PER_FIRST_LAG).clamp(1, FIRST_LAGS)).take_while(affordable).count();
        let lags = lags.unwrap_or(first_lags).max(constraints.longest_required_lag());
        let latent_lags = match (settings.estimator, settings.latent_lags) {
            (_, Some(lags)) => lags..=lags,
            (Estimator::Paper, None) => 1..=1,
            (Estimator::Structured, None) if mesh.is_some() => 1..=first_lags.max(1),
            (Estimator::Structured, None) => 1..=MAX_CHOSEN_LATENT_LAGS,
        };
        let reach = if settings.independent_rows {
            0
        } else {
            lags.max(*latent_lags.start()).max(settings.driver_delay.unwrap_or(0))
        };
        require_rows(usable(reach), rows_needed(reach), suspect(neighbours), series.steps())?;

        let fewest = usize::from(settings.estimator == Estimator::Paper);
        let latents =
            latents.map_or(fewest..=MAX_CHOSEN_LATENTS.min(variables - 1).max(fewest), |latents| latents..=latents);
        // Among more columns than rows, each is a combination of the others, and no dependency can show. A field has no
        // edges within a step for one to affect.
        let [has_rows_for_all, has_rows_for_neighbours] =
            [variables, neighbours].map(|columns| mesh.is_none() && usable(0) >= columns + SPARE_ROWS);
        let longest_delay = if settings.estimator == Estimator::Paper {
            0
        } else {
            (1..=MAX_CHOSEN_DELAY).take_while(affordable).count()
        };
        let delays = settings.driver_delay.map_or(0..=longest_delay, |delay| delay..=delay);
        if mesh.is_none() {
            gaps::draw_without_structure(&mut data, lags.min(if variables > 200 { 1 } else { 2 }), rng)?;
        }
        let rank = match () {
            _ if has_rows_for_all => Rank::of(&data)?,
            _ if has_rows_for_neighbours => Rank::within_neighbourhoods(&data, &constraints)?,
            _ => Rank { rank: variables, dependent: vec![false; variables] },
        };
        Ok((
            Problem {
                discrete: excerpt.discrete.numbered(&columns),
                deterministic: excerpt.deterministic.clone(),
                columns,
                data,
                constraints,
                furthest_lag: if mesh.is_some() { lags } else { furthest_lag.max(lags) },
                mesh,
                rank,
                device: settings.device,
                latents,
                lags,
                lags_are_given,
                latent_lags,
                delays,
                replicates: settings.bootstrap,
                has_rivals: settings.restarts.is_some_and(|starts| starts > 1),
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
            discrete: &self.discrete,
            most_neighbours: self.neighbours,
            deterministic: self.deterministic.as_ref(),
            screened_lags: if self.lags_are_given { *lags } else { FIRST_LAGS },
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

    fn design<'a>(&'a self, data: &'a Standardised, lags: usize) -> Design<'a> {
        // Even without lagged edges, the step before shows which directions are predictable.
        let reach = lags.max(usize::from(*self.latents.end() > 0));
        Design::new(data, reach, data.usable_steps(reach), self.rank.noise_floor())
    }
}
