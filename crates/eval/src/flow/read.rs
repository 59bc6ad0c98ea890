//! The mean flow in NetCDF files, where and when some data are.

use super::regrid::regrid;
use super::require_places;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Result};
use hindcause_io::netcdf::{self, DataVariable, Selection};
use hindcause_io::region::Region;
use hindcause_io::table::{Missing, Source};
use hindcause_series::prepare::{Preparation, Record, Season};
use hindcause_series::{Cadence, Date, Position, Series, Span, Warning, Wind, extent, list_names};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const STANDARD_NAMES: [[&str; 2]; 4] = [
    ["eastward_wind", "northward_wind"],
    ["eastward_sea_water_velocity", "northward_sea_water_velocity"],
    ["surface_eastward_sea_water_velocity", "surface_northward_sea_water_velocity"],
    ["surface_geostrophic_eastward_sea_water_velocity", "surface_geostrophic_northward_sea_water_velocity"],
];
/// Those at the surface come first.
const NAMES: [[&str; 2]; 12] = [
    ["u10", "v10"],
    ["10u", "10v"],
    ["u10m", "v10m"],
    ["uas", "vas"],
    ["uwnd", "vwnd"],
    ["u", "v"],
    ["ugrd", "vgrd"],
    ["ua", "va"],
    ["uo", "vo"],
    ["uvel", "vvel"],
    ["ucur", "vcur"],
    ["water_u", "water_v"],
];
/// Degrees around the data that are read, which hold the next cell of any usual grid.
const MARGIN: f64 = 15.0;

/// Where to find a wind or a current.
#[derive(Clone, Debug, Default, PartialEq, Settings)]
pub struct WindFiles {
    /// Score the edges against the mean wind or current in one or more NetCDF files
    #[setting(name = "wind", following)]
    pub paths: Vec<PathBuf>,
    /// Its eastward and northward variables
    #[setting(name = "wind-var", value = "U,V", default = "found by their names", requires = "wind")]
    pub variables: Vec<String>,
    /// Its level, if it has several
    #[setting(name = "wind-level", value = "LEVEL", signed, requires = "wind")]
    pub level: Option<String>,
}

/// A mean flow, and how it came about.
#[derive(Clone, Debug)]
pub struct MeanFlow {
    /// For the variables of the data.
    pub wind: Wind,
    /// Which variables were averaged, and over how many steps.
    pub sentence: String,
    /// Says if it is from other times than the data.
    pub warning: Option<Warning>,
}

/// One component, added up over files, at the places of the data.
#[derive(Default)]
struct Sum {
    totals: Vec<(f64, usize)>,
    steps: usize,
}

/// The times that count.
struct Overlap<'a> {
    data: &'a Series,
    season: Option<&'a Season>,
}

impl WindFiles {
    /// The mean over the months that `data` has, at its places. `season` has the months that the data were cut to.
    pub fn read(&self, data: &Series, season: Option<&Season>) -> Result<MeanFlow> {
        let places = Vec::from_iter(require_places(data)?.sites.iter().map(|site| site.map(|site| site.position)));
        let listed = self.paths.iter().map(|path| netcdf::variables(path)).collect::<Result<Vec<_>>>()?;
        let holders = self.find(&listed)?;
        let both = |overlap: Option<&Overlap>| -> Result<[Sum; 2]> {
            Ok([self.sum(&holders[0], &places, overlap)?, self.sum(&holders[1], &places, overlap)?])
        };
        let overlapping = data.dates().map(|_| both(Some(&Overlap { data, season }))).transpose()?;
        let overlapping = overlapping.filter(|sums| sums.iter().all(|sum| sum.steps > 0));
        let overlaps = overlapping.is_some();
        let [u, v] = overlapping.map_or_else(|| both(None), Ok)?;

        let mean = |&(total, steps): &(f64, usize)| (steps > 0).then(|| total / steps as f64);
        let wind = Wind(u.totals.iter().zip(&v.totals).map(|(u, v)| Some([mean(u)?, mean(v)?])).collect());
        let names = format!("{:?} and {:?}", holders[0][0].1, holders[1][0].1);
        Error::require(wind.0.iter().any(Option::is_some), || format!("{names} have no values where the data are"))?;
        let sentence = match u.steps {
            1 => format!("The flow is the one step of {names}."),
            steps if overlaps => {
                format!("The flow is the mean of {names} over their {steps} steps in the months of the data.")
            }
            steps => format!("The flow is the mean of {names} over all their {steps} steps."),
        };
        let message = format!("{names} share no month with the data, so they were averaged over their whole record.");
        let warning = (!overlaps && u.steps > 1).then(|| Warning::new("wind-other-times", message));
        Ok(MeanFlow { wind, sentence, warning })
    }

    /// For each component, the files that have it and its name in each.
    fn find<'a>(&'a self, listed: &'a [Vec<DataVariable>]) -> Result<[Vec<(&'a Path, &'a str)>; 2]> {
        let all = || {
            self.paths.iter().zip(listed).flat_map(|(path, own)| own.iter().map(move |variable| (&**path, variable)))
        };
        let pair = |names: [&str; 2], is: &dyn Fn(&DataVariable, &str) -> bool| {
            let holders = names.map(|name| {
                let mut found =
                    Vec::from_iter(all().filter(|(_, own)| is(own, name)).map(|(path, own)| (path, &*own.name)));
                found.dedup_by_key(|(path, _)| *path);
                found
            });
            holders.iter().all(|found| !found.is_empty()).then_some(holders)
        };
        let by_name = |own: &DataVariable, name: &str| {
            own.name.rsplit('/').next().is_some_and(|own| own.eq_ignore_ascii_case(name))
        };
        let found = match &self.variables[..] {
            [] => NAMES.into_iter().find_map(|names| pair(names, &by_name)).or_else(|| {
                STANDARD_NAMES.into_iter().find_map(|names| pair(names, &|own, name| own.standard_name == name))
            }),
            [u, v] if u != v => pair([u, v], &|own, name| own.name == name),
            _ => return Err(Error::Input("--wind-var takes two names, eastward first, such as u10,v10".into())),
        };
        found.ok_or_else(|| {
            let names = list_names(&Vec::from_iter(all().map(|(_, variable)| &variable.name)));
            Error::Input(format!(
                "the wind needs an eastward and a northward variable, and has {names}; name two with --wind-var U,V, or give --wind the other's file too"
            ))
        })
    }

    fn sum(&self, holders: &[(&Path, &str)], places: &[Option<Position>], overlap: Option<&Overlap>) -> Result<Sum> {
        let mut sum = Sum { totals: vec![(0.0, 0); places.len()], steps: 0 };
        let (region, span) = (surroundings(places), overlap.map(Overlap::span));
        for &(path, name) in holders {
            let selection = Selection {
                variables: vec![name.into()],
                levels: Vec::from_iter(self.level.clone()),
                ..Default::default()
            };
            if span.is_some() && !has_dates_within(path, &selection, span).map_err(about_wind)? {
                continue;
            }
            let mut flow =
                netcdf::read_without_codes(path, &selection, &region, span, Missing::Auto).map_err(about_wind)?.data;
            if let Some(season) = overlap.and_then(|overlap| overlap.season) {
                let cut = Preparation { season: Some(season.clone()), ..Preparation::default() };
                // That fails only for a file that has none of the months.
                let Ok((in_season, _)) = cut.apply(flow, &mut Record::default()) else { continue };
                flow = in_season;
            }
            let geography = flow.geography().filter(|geography| geography.fields.len() == 1).ok_or_else(|| {
                Error::Input(format!("{}: {name:?} must be one field with latitudes and longitudes", path.display()))
            })?;
            let steps = overlap.map_or_else(|| (0..flow.steps()).collect(), |overlap| overlap.steps_of(&flow));
            for (total, mean) in sum.totals.iter_mut().zip(regrid(geography, &means(&flow, &steps), places)) {
                *total = mean.map_or(*total, |mean| (total.0 + mean * steps.len() as f64, total.1 + steps.len()));
            }
            sum.steps += steps.len();
        }
        Ok(sum)
    }
}

fn has_dates_within(path: &Path, selection: &Selection, span: Option<Span>) -> Result<bool> {
    let survey = |span| netcdf::survey(netcdf::Store::File(path), selection, true, span);
    let lies_outside =
        |span| survey(span).map(|own| own.outside.is_some()).map_err(|cause| Source::Path(path).blame(cause));
    // Any dates lie outside this, and steps without dates lie outside nothing.
    let never = Span { first: Some(Date::new(i32::MAX, 1, 1)), last: None };
    Ok(lies_outside(Some(never))? && !lies_outside(span)?)
}

/// The reader speaks of the options for data.
fn about_wind(cause: Error) -> Error {
    Error::Input(cause.to_string().replace("--level", "--wind-level"))
}

fn means(flow: &Series, steps: &[usize]) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); flow.names().len()];
    for &step in steps {
        let known = sums.iter_mut().zip(flow.row(step)).filter(|(_, value)| !value.is_nan());
        known.for_each(|(sum, value)| *sum = (sum.0 + value, sum.1 + 1.0));
    }
    sums.into_iter().map(|(total, count)| total / count).collect()
}

/// A box around the places.
fn surroundings(places: &[Option<Position>]) -> Region {
    let lats = || places.iter().flatten().map(|at| at.lat);
    let lat = [(lats().fold(90.0, f64::min) - MARGIN).max(-90.0), (lats().fold(-90.0, f64::max) + MARGIN).min(90.0)];
    let [west, width] = extent(places.iter().flatten().copied());
    let lon = [west - MARGIN, west + width + MARGIN].map(|lon| lon.rem_euclid(360.0));
    Region { lat: Some(lat), lon: (width + 3.0 * MARGIN < 360.0).then_some(lon), ..Region::default() }
}

impl Overlap<'_> {
    fn dates(&self) -> impl Iterator<Item = Date> {
        self.data.dates().into_iter().flat_map(|dates| dates.steps.iter().copied())
    }

    /// The whole years of the data.
    fn span(&self) -> Span {
        Span {
            first: self.dates().min().map(|date| Date::new(date.year, 1, 1)),
            last: self.dates().max().map(|date| Date::new(date.year, 12, 32)),
        }
    }

    /// Those in a month of the data, whatever day either is stamped on; or in a year, if either has yearly steps.
    fn steps_of(&self, flow: &Series) -> Vec<usize> {
        let months = |series| match Cadence::of(series) {
            Some(Cadence::Months(months)) => months,
            _ => 1,
        };
        let cadence = Cadence::Months(months(self.data).max(months(flow)));
        let periods = HashSet::<Date>::from_iter(self.dates().map(|date| cadence.period_of(date)));
        let dates = flow.dates().map_or(&[][..], |dates| &dates.steps);
        (0..dates.len()).filter(|&step| periods.contains(&cadence.period_of(dates[step]))).collect()
    }
}
