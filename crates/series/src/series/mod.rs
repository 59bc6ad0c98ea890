mod categories;
mod combine;
mod labels;
mod select;
mod steps;

pub use categories::{indicator_name, level_in};

use crate::{Dates, Geography, list_names};
use hindcause_engine::base::{Error, Result};
use labels::Labels;
use std::collections::{HashMap, HashSet};

/// Named variables over time. NaN marks a missing value.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Series {
    names: Vec<String>,
    steps: usize,
    values: Vec<f64>,
    time: Labels,
    seams: Vec<usize>,
    /// The first step and the label of each series, if this is a stack of several.
    members: Vec<(usize, String)>,
    dates: Option<Dates>,
    geography: Option<Geography>,
    /// The columns whose categories have indicators among the variables.
    categories: Vec<String>,
}

impl Series {
    /// `values` has one row after another, oldest first, with one number for each name.
    pub fn new(names: Vec<String>, values: Vec<f64>) -> Result<Series> {
        let whole = !names.is_empty() && values.len().is_multiple_of(names.len());
        Error::require(whole, || format!("{} values do not fill rows of {} columns", values.len(), names.len()))?;
        require_distinct(&names)?;
        if let Some(at) = values.iter().position(|value| value.is_infinite()) {
            return Err(Error::Input(format!(
                "column {:?} is infinite in data row {}",
                names[at % names.len()],
                at / names.len() + 1
            )));
        }
        let steps = values.len() / names.len();
        Ok(Series { names, values, ..Series::without_variables(steps) })
    }

    /// Just a number of steps.
    pub fn without_variables(steps: usize) -> Series {
        Series {
            names: Vec::new(),
            steps,
            values: Vec::new(),
            time: Labels::default(),
            seams: Vec::new(),
            members: Vec::new(),
            dates: None,
            geography: None,
            categories: Vec::new(),
        }
    }

    /// Separate series, such as the members of an ensemble, one after another with a seam between them. Each has a
    /// label, and the same columns in any order. The members of one that is itself a stack are labelled `outer/inner`.
    pub fn stack(mut parts: Vec<(String, Series)>) -> Result<Series> {
        Error::require(!parts.is_empty(), || "there is no series to stack".into())?;
        if parts.len() == 1 {
            return Ok(parts.remove(0).1);
        }
        let (first_label, mut all) =
            (parts[0].0.clone(), Series { names: parts[0].1.names.clone(), ..Series::without_variables(0) });
        (all.geography, all.categories) = (parts[0].1.geography.clone(), parts[0].1.categories.clone());
        all.dates = parts[0].1.dates().map(|dates| Dates { calendar: dates.calendar, steps: Vec::new() });
        let mut labels = HashSet::new();
        for (label, part) in parts {
            Error::require(labels.insert(label.clone()), || format!("the series {label:?} is given twice"))?;
            Error::require(part.steps > 0, || format!("the series {label:?} has no rows"))?;
            let positions = align([(&first_label, &all.names), (&label, &part.names)])?;
            for step in 0..part.steps {
                all.values.extend(positions.iter().map(|&position| part.row(step)[position]));
                all.time.extend([part.time(step)]);
            }
            all.dates =
                all.dates.zip(part.dates).filter(|(all, own)| all.calendar == own.calendar).map(|(mut all, own)| {
                    all.steps.extend(own.steps);
                    all
                });
            all.seams.extend([0].iter().chain(&part.seams).map(|seam| all.steps + seam).filter(|&seam| seam > 0));
            all.members
                .extend(part.members.iter().map(|(start, inner)| (all.steps + start, format!("{label}/{inner}"))));
            all.members.extend(part.members.is_empty().then_some((all.steps, label)));
            all.steps += part.steps;
        }
        Ok(all)
    }

    /// Gives each step a label, which results repeat.
    pub fn with_time(self, time: Vec<String>) -> Result<Series> {
        Error::require(time.len() == self.steps, || format!("{} time labels for {} steps", time.len(), self.steps))?;
        Ok(Series { time: time.into_iter().collect(), ..self })
    }

    /// Gives each step a date, which is also its label unless it has one.
    pub fn with_dates(mut self, dates: Dates) -> Result<Series> {
        Error::require(dates.steps.len() == self.steps, || {
            format!("{} dates for {} steps", dates.steps.len(), self.steps)
        })?;
        if self.time.is_empty() {
            let has_hours = dates.steps.iter().any(|date| date.second > 0);
            self.time =
                dates.steps.iter().map(|date| if has_hours { format!("{date:#}") } else { date.to_string() }).collect();
        }
        Ok(Series { dates: Some(dates), ..self })
    }

    /// Places the variables on the Earth.
    pub fn with_geography(self, geography: Geography) -> Result<Series> {
        let (sites, variables) = (geography.sites.len(), self.names.len());
        Error::require(sites == variables, || format!("{sites} sites for {variables} variables"))?;
        geography.check()?;
        Ok(Series { geography: Some(geography), ..self })
    }

    /// Places the variables that have names such as `lat-7.5_lon180`.
    pub fn located_by_names(self) -> Series {
        Series { geography: Geography::from_names(&self.names), ..self }
    }

    /// Marks the steps that do not follow on from the one before. No lag reaches back across them.
    pub fn with_seams(self, mut seams: Vec<usize>) -> Result<Series> {
        Error::require(seams.iter().all(|&seam| seam < self.steps), || "a seam lies beyond the last step".into())?;
        seams.extend(self.members.iter().map(|&(start, _)| start));
        seams.retain(|&seam| seam > 0);
        seams.sort_unstable();
        seams.dedup();
        Ok(Series { seams, ..self })
    }

    /// Other variables over the same steps. There may be none. Those with the name of an indicator stay indicators.
    #[doc(hidden)]
    pub fn alongside(&self, names: Vec<String>, mut value: impl FnMut(usize, usize) -> f64) -> Series {
        let values = (0..self.steps * names.len()).map(|at| value(at / names.len(), at % names.len())).collect();
        Series {
            names,
            steps: self.steps,
            values,
            time: self.time.clone(),
            seams: self.seams.clone(),
            members: self.members.clone(),
            dates: self.dates.clone(),
            geography: None,
            categories: Vec::new(),
        }
        .with_categories(self.categories.clone())
    }

    /// Other variables at some of the steps, which must rise.
    #[doc(hidden)]
    pub fn alongside_at(&self, steps: &[usize], names: Vec<String>, value: impl FnMut(usize, usize) -> f64) -> Series {
        let among = |step: usize| steps.partition_point(|&own| own < step);
        let members = self.members.iter().map(|(start, label)| (among(*start), label.clone())).collect();
        let time = steps.iter().map(|&step| self.time(step)).collect();
        let dates =
            self.dates().map(|dates| Dates { steps: steps.iter().map(|&step| dates.steps[step]).collect(), ..*dates });
        let categories = self.categories.clone();
        Series { time, members, dates, categories, ..Series::without_variables(steps.len()) }.alongside(names, value)
    }

    /// For each step, how many before it belong to the same [member](Series::member).
    #[doc(hidden)]
    pub fn ages(&self) -> Vec<usize> {
        let start = |step: usize| {
            self.members[..self.members.partition_point(|&(start, _)| start <= step)]
                .last()
                .map_or(0, |member| member.0)
        };
        (0..self.steps).map(|step| step - start(step)).collect()
    }

    /// The variables.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// All variables at one step.
    pub fn row(&self, step: usize) -> &[f64] {
        &self.values[step * self.names.len()..][..self.names.len()]
    }

    /// One variable at all steps.
    pub fn column(&self, variable: usize) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().skip(variable).step_by(self.names.len()).copied()
    }

    /// A step's label, or else its number from zero.
    pub fn time(&self, step: usize) -> String {
        self.time.get(step).map_or_else(|| step.to_string(), str::to_owned)
    }

    /// The label of the series that a step belongs to, if this is a [stack](Series::stack) of several.
    pub fn member(&self, step: usize) -> Option<&str> {
        let begun = &self.members[..self.members.partition_point(|&(start, _)| start <= step)];
        begun.last().map(|(_, label)| label.as_str())
    }

    /// The date of each step, if known.
    pub fn dates(&self) -> Option<&Dates> {
        self.dates.as_ref()
    }

    /// Where the variables are, if any is anywhere.
    pub fn geography(&self) -> Option<&Geography> {
        self.geography.as_ref()
    }

    /// See [`Series::with_seams`].
    pub fn seams(&self) -> &[usize] {
        &self.seams
    }
}

/// Where each of the first series' columns is in the second. Each is given by its label and its names.
fn align([first, second]: [(&String, &Vec<String>); 2]) -> Result<Vec<usize>> {
    let places = [first, second].map(|(_, names)| HashMap::<_, usize>::from_iter(names.iter().zip(0..)));
    let surplus = [(first, &places[1]), (second, &places[0])].into_iter().filter_map(|((label, names), other)| {
        let own = Vec::from_iter(names.iter().filter(|name| !other.contains_key(name)));
        (!own.is_empty()).then(|| format!("only {label:?} has {}", list_names(&own)))
    });
    let surplus = Vec::from_iter(surplus);
    Error::require(surplus.is_empty(), || {
        format!("{:?} and {:?} must have the same variables, but {}", first.0, second.0, surplus.join(", and "))
    })?;
    Ok(first.1.iter().map(|name| places[1][name]).collect())
}

/// Fails if a name occurs twice.
pub fn require_distinct(names: &[String]) -> Result<()> {
    let mut seen = HashSet::new();
    let repeated = names.iter().find(|name| !seen.insert(*name));
    repeated.map_or(Ok(()), |name| Err(Error::Input(format!("two columns are named {name:?}; rename one"))))
}
