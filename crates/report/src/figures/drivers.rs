//! Each hidden driver's pattern and its course in time.

use super::lines::TimeAxis;
use hindcause_models::cadre::MAX_LATENTS;
use hindcause_series::Series;

use crate::map::Map;
use crate::svg::axis::Axis;
use crate::svg::colour::{self, Diverging, GREY};
use crate::svg::text::{self, Anchor, label};
use crate::svg::{Area, Figure, MARGIN, Sheet, WIDTH, line, titled};
use crate::words::{count, percent, two_places};

const MAX_BARS: usize = 24;
const BAR: f64 = 17.0;

pub(super) fn files() -> impl Iterator<Item = String> {
    (0..MAX_LATENTS).map(|driver| format!("driver_z{driver}.svg"))
}

/// One driver's correlation with each variable, over the steps at which both are known. NaN for a constant variable.
#[derive(Clone, Debug)]
pub struct Loadings(pub Vec<f64>);

impl Loadings {
    /// For each driver. Both series have the same steps.
    pub fn of(drivers: &Series, data: &Series) -> Vec<Loadings> {
        let by_variable = hindcause_eval::loadings(drivers, data);
        (0..drivers.names().len()).map(|driver| Loadings(by_variable.iter().map(|own| own[driver]).collect())).collect()
    }

    /// The mean of the squared correlations.
    pub fn explained(&self) -> f64 {
        let known = || self.0.iter().filter(|loading| !loading.is_nan());
        known().map(|loading| loading * loading).sum::<f64>() / known().count().max(1) as f64
    }

    /// Those of these variables that have a loading, the largest in size first.
    fn ranked(&self, variables: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut ranked = Vec::from_iter(variables.filter(|&variable| !self.0[variable].is_nan()));
        ranked.sort_by(|&a, &b| self.0[b].abs().total_cmp(&self.0[a].abs()));
        ranked
    }
}

/// For each driver, its loadings on a map, or as bars for variables that have no place, and then its series.
pub fn of_drivers(drivers: &Series, loadings: &[Loadings], data: &Series) -> Vec<Figure> {
    let (names, time) = (data.names(), TimeAxis::of(drivers));
    let map = data.geography().and_then(|geography| Map::new(names, geography));
    let figure = |(driver, (file, loadings)): (usize, (String, &Loadings))| {
        let name = &drivers.names()[driver];
        let (title, heading) = (format!("Hidden driver {name}"), format!("Correlation with {name}"));
        let mut sheet = map.as_ref().map_or_else(|| Sheet::new(&file, &title), |map| map.sheet(&file, &title));
        if let Some(map) = &map {
            map.shade(&mut sheet, &map.fields(), (&loadings.0, Diverging::CORRELATION), &heading);
            sheet.colour_bar(Diverging::CORRELATION, "Correlation");
        }
        let is_placeless = |&variable: &usize| map.as_ref().is_none_or(|map| map.sites[variable].is_none());
        bars(&mut sheet, &heading, names, loadings, loadings.ranked((0..names.len()).filter(is_placeless)));
        sheet.panel(&format!("{name} over time"));
        time.chart(&mut sheet, 140.0, "Standard deviations", |step| drivers.row(step)[driver]);
        time.key(&mut sheet);
        map.iter().for_each(|map| map.credit(&mut sheet));

        let closest = loadings.ranked(0..names.len()).first().map_or(String::new(), |&variable| {
            format!(" It is closest to {} (r = {}).", names[variable], two_places(loadings.0[variable]))
        });
        let share = percent(loadings.explained());
        sheet.finish(format!(
            "On its own, {name} accounts for {share} of a variable's variance on average.{closest} Its sign is arbitrary: \
             pattern and series may be turned over together."
        ))
    };
    files().zip(loadings).enumerate().map(figure).collect()
}

/// `variables` come with the largest loading first. If all fit they are put in the data's order, the same for each driver.
fn bars(sheet: &mut Sheet, heading: &str, names: &[String], Loadings(loadings): &Loadings, mut variables: Vec<usize>) {
    match variables.len() {
        0 => return,
        all if all > MAX_BARS => {
            sheet.panel(&format!("{heading}: the closest {MAX_BARS} of {}", count(all, "variable")));
            variables.truncate(MAX_BARS);
        }
        _ => {
            sheet.panel(heading);
            variables.sort_unstable();
        }
    }
    let labels = Vec::from_iter(variables.iter().map(|&variable| text::shorten(&names[variable], 260.0)));
    let (left, height) = ((MARGIN + text::widest(&labels) + 6.0).max(62.0), BAR * variables.len() as f64 + 6.0);
    let area = Area { left, top: sheet.reserve(height + 32.0) + 6.0, width: WIDTH - left - 56.0, height };
    let axis = Axis::numbers([-1.0, 1.0], 4.0);
    sheet.add(axis.below(area) + &area.frame());
    let zero = axis.x(area, 0.0);
    for (row, (&variable, name)) in variables.iter().zip(&labels).enumerate() {
        let (loading, y) = (loadings[variable], area.top + 3.0 + BAR * (row as f64 + 0.5));
        let marks = line([zero, y], [axis.x(area, loading), y], colour::of_sign(loading), BAR - 6.0)
            + &label([left - 6.0, y], Anchor::End, name)
            + &label([WIDTH - MARGIN, y], Anchor::End, &two_places(loading));
        sheet.add(titled(&names[variable], &marks));
    }
    sheet.add(line([zero, area.top], [zero, area.bottom()], GREY, 0.8));
}
